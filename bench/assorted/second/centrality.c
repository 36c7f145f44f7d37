// small: 80
// Betweenness (Brandes), closeness and PageRank on a Barabasi-Albert network.
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define M 3   // edges per new vertex

struct graph {
    int n;
    int *deg, *cap;
    int **adj;
};

static unsigned state = 12345;
static int pick(int n) {
    state = state * 1103515245u + 12345u;
    return (state >> 8) % n;
}

static void add_arc(struct graph *g, int u, int v) {
    if (g->deg[u] == g->cap[u]) {
        g->cap[u] = g->cap[u] ? 2 * g->cap[u] : 4;
        g->adj[u] = realloc(g->adj[u], g->cap[u] * sizeof(int));
        if (!g->adj[u]) abort();
    }
    g->adj[u][g->deg[u]++] = v;
}

static void grow(struct graph *g) {
    int *ends = malloc(2 * M * g->n * sizeof(int)), len = 0;
    for (int u = 1; u < g->n; u++) {
        int chosen[M], k = 0;
        if (u <= M)
            for (; k < u; k++) chosen[k] = k;
        else while (k < M) {
            int v = ends[pick(len)], dup = 0;
            for (int i = 0; i < k; i++) dup |= chosen[i] == v;
            if (!dup) chosen[k++] = v;
        }
        for (int i = 0; i < k; i++) {
            add_arc(g, u, chosen[i]);
            add_arc(g, chosen[i], u);
            ends[len++] = u;
            ends[len++] = chosen[i];
        }
    }
    free(ends);
}

static void brandes(const struct graph *g, double *between, double *closeness) {
    int n = g->n;
    int *dist = malloc(n * sizeof(int)), *queue = malloc(n * sizeof(int));
    double *sigma = malloc(n * sizeof(double)), *delta = malloc(n * sizeof(double));
    for (int s = 0; s < n; s++) {
        for (int i = 0; i < n; i++) { dist[i] = -1; sigma[i] = delta[i] = 0; }
        int head = 0, tail = 0;
        long total = 0;
        dist[s] = 0; sigma[s] = 1; queue[tail++] = s;
        while (head < tail) {
            int u = queue[head++];
            total += dist[u];
            for (int k = 0; k < g->deg[u]; k++) {
                int v = g->adj[u][k];
                if (dist[v] < 0) { dist[v] = dist[u] + 1; queue[tail++] = v; }
                if (dist[v] == dist[u] + 1) sigma[v] += sigma[u];
            }
        }
        closeness[s] = (n - 1.0) / total;
        while (--tail > 0) {
            int w = queue[tail];
            for (int k = 0; k < g->deg[w]; k++) {
                int v = g->adj[w][k];
                if (dist[v] == dist[w] - 1) delta[v] += sigma[v] / sigma[w] * (1 + delta[w]);
            }
            between[w] += delta[w] / 2;
        }
    }
    free(dist); free(queue); free(sigma); free(delta);
}

static int pagerank(const struct graph *g, double *pr) {
    double *next = malloc(g->n * sizeof(double)), diff;
    int iter = 0;
    for (int i = 0; i < g->n; i++) pr[i] = 1.0 / g->n;
    do {
        for (int i = 0; i < g->n; i++) next[i] = 0.15 / g->n;
        for (int u = 0; u < g->n; u++)
            for (int k = 0; k < g->deg[u]; k++) next[g->adj[u][k]] += 0.85 * pr[u] / g->deg[u];
        diff = 0;
        for (int i = 0; i < g->n; i++) { diff += fabs(next[i] - pr[i]); pr[i] = next[i]; }
    } while (++iter < 200 && diff > 1e-12);
    free(next);
    return iter;
}

static void report(const char *what, const double *score, int n) {
    int top = 0;
    double sum = 0;
    for (int i = 0; i < n; i++) {
        if (score[i] > score[top]) top = i;
        sum += score[i] * (i % 7 + 1);
    }
    printf("%-12s top vertex %d (%.6g), checksum %a\n", what, top, score[top], sum);
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 2800;
    if (n <= M) { fprintf(stderr, "need more than %d vertices\n", M); return 1; }
    struct graph g = { n, calloc(n, sizeof(int)), calloc(n, sizeof(int)), calloc(n, sizeof(int *)) };
    double *bc = calloc(n, sizeof(double)), *cc = calloc(n, sizeof(double)), *pr = calloc(n, sizeof(double));
    grow(&g);
    brandes(&g, bc, cc);
    printf("pagerank took %d iterations\n", pagerank(&g, pr));
    report("betweenness", bc, n);
    report("closeness", cc, n);
    report("pagerank", pr, n);
    for (int i = 0; i < n; i++) free(g.adj[i]);
    free(g.adj); free(g.deg); free(g.cap); free(bc); free(cc); free(pr);
    return 0;
}
