// small: 12
// P1 finite elements for -div(k grad u) = f on a distorted square mesh.
// CSR assembly, Jacobi-preconditioned conjugate gradients.
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_ADJ 8

typedef struct { double x, y; bool fixed; } Node;
typedef struct { int v[3]; } Tri;
typedef struct { int nn, ne; Node *node; Tri *tri; } Mesh;
typedef struct { int n; int *ptr, *col; double *val; } Csr;

static void *xcalloc(size_t n, size_t size) {
    void *p = calloc(n, size);
    if (!p) { perror("calloc"); exit(EXIT_FAILURE); }
    return p;
}

static Mesh make_mesh(int m) {
    Mesh g = { .nn = (m + 1) * (m + 1), .ne = 2 * m * m };
    g.node = xcalloc(g.nn, sizeof *g.node);
    g.tri = xcalloc(g.ne, sizeof *g.tri);
    for (int j = 0; j <= m; j++)
        for (int i = 0; i <= m; i++) {
            double s = (double)i / m, t = (double)j / m;
            double d = 0.04 * sin(2 * M_PI * s) * sin(2 * M_PI * t);
            g.node[j * (m + 1) + i] = (Node){ s + d, t + d, i == 0 || j == 0 || i == m || j == m };
        }
    int e = 0;
    for (int j = 0; j < m; j++)
        for (int i = 0; i < m; i++) {
            int a = j * (m + 1) + i;
            g.tri[e++] = (Tri){{ a, a + 1, a + m + 2 }};
            g.tri[e++] = (Tri){{ a, a + m + 2, a + m + 1 }};
        }
    return g;
}

static Csr sparsity(const Mesh *g) {
    int (*adj)[MAX_ADJ] = xcalloc(g->nn, sizeof *adj);
    int *deg = xcalloc(g->nn, sizeof *deg);
    for (int e = 0; e < g->ne; e++)
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++) {
                int r = g->tri[e].v[a], c = g->tri[e].v[b], k = 0;
                while (k < deg[r] && adj[r][k] != c) k++;
                if (k == deg[r]) adj[r][deg[r]++] = c;
            }
    Csr A = { .n = g->nn, .ptr = xcalloc(g->nn + 1, sizeof(int)) };
    for (int i = 0; i < A.n; i++) A.ptr[i + 1] = A.ptr[i] + deg[i];
    A.col = xcalloc(A.ptr[A.n], sizeof(int));
    A.val = xcalloc(A.ptr[A.n], sizeof(double));
    for (int i = 0; i < A.n; i++)
        for (int k = 0; k < deg[i]; k++) A.col[A.ptr[i] + k] = adj[i][k];
    free(adj);
    free(deg);
    return A;
}

static double *entry(Csr *A, int r, int c) {
    for (int k = A->ptr[r]; k < A->ptr[r + 1]; k++)
        if (A->col[k] == c) return &A->val[k];
    fprintf(stderr, "entry (%d,%d) not in pattern\n", r, c);
    exit(EXIT_FAILURE);
}

static void assemble(const Mesh *g, Csr *A, double *f) {
    for (int e = 0; e < g->ne; e++) {
        const int *v = g->tri[e].v;
        double b[3], c[3], xc = 0, yc = 0;
        for (int a = 0; a < 3; a++) {
            const Node *p = &g->node[v[(a + 1) % 3]], *q = &g->node[v[(a + 2) % 3]];
            b[a] = p->y - q->y;
            c[a] = q->x - p->x;
            xc += p->x / 3;
            yc += p->y / 3;
        }
        double area = 0.5 * (b[0] * c[1] - b[1] * c[0]);
        double k = hypot(xc - 0.6, yc - 0.4) < 0.2 ? 10.0 : 1.0;
        double load = 20 * exp(-15 * (pow(xc - 0.3, 2) + pow(yc - 0.7, 2)));
        for (int i = 0; i < 3; i++) {
            if (g->node[v[i]].fixed) continue;
            f[v[i]] += load * area / 3;
            for (int j = 0; j < 3; j++)
                if (!g->node[v[j]].fixed)
                    *entry(A, v[i], v[j]) += k * (b[i] * b[j] + c[i] * c[j]) / (4 * area);
        }
    }
    for (int i = 0; i < g->nn; i++)
        if (g->node[i].fixed) *entry(A, i, i) = 1.0;
}

static void spmv(const Csr *A, const double *x, double *y) {
    for (int i = 0; i < A->n; i++) {
        double s = 0;
        for (int k = A->ptr[i]; k < A->ptr[i + 1]; k++) s += A->val[k] * x[A->col[k]];
        y[i] = s;
    }
}

static double dot(int n, const double *a, const double *b) {
    double s = 0;
    for (int i = 0; i < n; i++) s += a[i] * b[i];
    return s;
}

static int pcg(Csr *A, const double *f, double *x, double tol, int maxit) {
    int n = A->n, it;
    double *work = xcalloc(5 * (size_t)n, sizeof *work);
    double *r = work, *z = r + n, *p = z + n, *q = p + n, *dinv = q + n;
    for (int i = 0; i < n; i++) {
        dinv[i] = 1 / *entry(A, i, i);
        r[i] = f[i];
        p[i] = z[i] = dinv[i] * r[i];
    }
    double rz = dot(n, r, z), rz0 = rz;
    for (it = 0; it < maxit && rz > tol * tol * rz0; it++) {
        spmv(A, p, q);
        double alpha = rz / dot(n, p, q);
        for (int i = 0; i < n; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            z[i] = dinv[i] * r[i];
        }
        double rz_new = dot(n, r, z), beta = rz_new / rz;
        for (int i = 0; i < n; i++) p[i] = z[i] + beta * p[i];
        rz = rz_new;
    }
    free(work);
    return it;
}

int main(int argc, char **argv) {
    int m = argc > 1 ? atoi(argv[1]) : 260;
    if (m < 2) { fprintf(stderr, "usage: %s [cells per side >= 2]\n", argv[0]); return 1; }
    Mesh g = make_mesh(m);
    Csr A = sparsity(&g);
    double *f = xcalloc(g.nn, sizeof *f), *u = xcalloc(g.nn, sizeof *u);
    assemble(&g, &A, f);
    printf("%d nodes, %d elements, %d nonzeros\n", g.nn, g.ne, A.ptr[A.n]);
    int it = pcg(&A, f, u, 1e-9, 10000);
    double umax = 0, sum = 0;
    for (int i = 0; i < g.nn; i++) { umax = fmax(umax, u[i]); sum += u[i]; }
    printf("%d iterations, max deflection %.8f, compliance %.8f\n", it, umax, dot(g.nn, f, u));
    printf("checksum %a\n", sum);
    free(f); free(u); free(A.ptr); free(A.col); free(A.val); free(g.node); free(g.tri);
    return 0;
}
