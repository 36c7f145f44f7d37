/* OLS with Newey-West standard errors on a simulated macro data set. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

typedef struct { int rows, cols; double *val; } matrix;
#define M(m, i, j) ((m)->val[(i) * (m)->cols + (j)])

static matrix *mat_new(int r, int c)
{
    matrix *m = malloc(sizeof *m);
    if (!m || !(m->val = calloc((size_t)r * c, sizeof(double)))) exit(1);
    m->rows = r;
    m->cols = c;
    return m;
}

static void mat_free(matrix *m) { free(m->val); free(m); }

static double shock(void)
{
    static unsigned long long s = 1987;
    s = s * 6364136223846793005ULL + 1442695040888963407ULL;
    return (s >> 11) / 9007199254740992.0 - 0.5;
}

/* G = sum_t a_t a_{t-lag}' */
static void autocov(const matrix *a, int lag, matrix *G)
{
    for (int i = 0; i < G->rows * G->cols; i++) G->val[i] = 0;
    for (int t = lag; t < a->rows; t++)
        for (int i = 0; i < a->cols; i++)
            for (int j = 0; j < a->cols; j++)
                M(G, i, j) += M(a, t, i) * M(a, t - lag, j);
}

/* Goodnight's sweep operator; sweeping every pivot inverts A */
static void sweep(matrix *A, int k)
{
    double d = M(A, k, k);
    for (int j = 0; j < A->cols; j++) M(A, k, j) /= d;
    for (int i = 0; i < A->rows; i++) {
        if (i == k) continue;
        double b = M(A, i, k);
        for (int j = 0; j < A->cols; j++) M(A, i, j) -= b * M(A, k, j);
        M(A, i, k) = -b / d;
    }
    M(A, k, k) = 1 / d;
}

int main(int argc, char **argv)
{
    int T = argc > 1 ? atoi(argv[1]) : 8000, K = 80, L = 24;
    if (T < 2 * K) T = 2 * K;
    matrix *X = mat_new(T, K), *Q = mat_new(K, K), *G = mat_new(K, K), *S = mat_new(K, K);
    matrix *y = mat_new(T, 1), *xy = mat_new(K, 1), *b = mat_new(K, 1);
    double u = 0;
    for (int t = 0; t < T; t++) {
        y->val[t] = u = 0.6 * u + shock();
        for (int j = 0; j < K; j++) {
            M(X, t, j) = shock() + (t ? 0.7 * M(X, t - 1, j) : 0);
            y->val[t] += M(X, t, j) / (1 + j);
        }
    }
    autocov(X, 0, Q);
    for (int k = 0; k < K; k++) sweep(Q, k);
    for (int j = 0; j < K; j++)
        for (int t = 0; t < T; t++) xy->val[j] += M(X, t, j) * y->val[t];
    for (int i = 0; i < K; i++)
        for (int j = 0; j < K; j++) b->val[i] += M(Q, i, j) * xy->val[j];
    for (int t = 0; t < T; t++) { /* overwrite X with the scores */
        double e = y->val[t];
        for (int j = 0; j < K; j++) e -= M(X, t, j) * b->val[j];
        for (int j = 0; j < K; j++) M(X, t, j) *= e;
    }
    autocov(X, 0, S);
    for (int l = 1; l <= L; l++) {
        double w = 1.0 - l / (L + 1.0);
        autocov(X, l, G);
        for (int i = 0; i < K; i++)
            for (int j = 0; j < K; j++) M(S, i, j) += w * (M(G, i, j) + M(G, j, i));
    }
    double chk = 0;
    for (int k = 0; k < K; k++) {
        double v = 0;
        for (int i = 0; i < K; i++)
            for (int j = 0; j < K; j++) v += M(Q, k, i) * M(S, i, j) * M(Q, j, k);
        if (k < 3) printf("b[%d] = %.5f (%.5f)\n", k, b->val[k], sqrt(v));
        chk += (k + 1) * b->val[k] / sqrt(v);
    }
    printf("checksum %a\n", chk);
    mat_free(X); mat_free(Q); mat_free(G); mat_free(S);
    mat_free(y); mat_free(xy); mat_free(b);
    return 0;
}
