// small: 200
// EM for a Gaussian mixture with full covariance matrices
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { D = 4, K = 5, MAX_ITER = 40 };

struct component {
    double weight, mean[D], cov[D][D];
    double chol[D][D], logdet;
};

static double next_uniform(uint64_t *s)
{
    uint64_t z = (*s += 0x9e3779b97f4a7c15u);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return ((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

static void factorize(struct component *c)
{
    c->logdet = 0;
    for (int i = 0; i < D; ++i)
        for (int j = 0; j <= i; ++j) {
            double s = c->cov[i][j];
            for (int k = 0; k < j; ++k) s -= c->chol[i][k] * c->chol[j][k];
            if (i == j) {
                assert(s > 0);
                c->chol[i][i] = sqrt(s);
                c->logdet += log(s);
            } else {
                c->chol[i][j] = s / c->chol[j][j];
            }
        }
}

static double log_density(const struct component *c, const double x[D])
{
    double y[D], q = 0;
    for (int i = 0; i < D; ++i) {
        y[i] = x[i] - c->mean[i];
        for (int j = 0; j < i; ++j) y[i] -= c->chol[i][j] * y[j];
        y[i] /= c->chol[i][i];
        q += y[i] * y[i];
    }
    return -0.5 * (q + c->logdet + D * log(2 * M_PI));
}

static double e_step(size_t n, double x[][D], const struct component *mix, double resp[][K])
{
    double ll = 0;
    for (size_t i = 0; i < n; ++i) {
        double top = -INFINITY, total = 0;
        for (int k = 0; k < K; ++k) {
            resp[i][k] = log(mix[k].weight) + log_density(&mix[k], x[i]);
            if (resp[i][k] > top) top = resp[i][k];
        }
        for (int k = 0; k < K; ++k) total += resp[i][k] = exp(resp[i][k] - top);
        for (int k = 0; k < K; ++k) resp[i][k] /= total;
        ll += top + log(total);
    }
    return ll / n;
}

static void m_step(size_t n, double x[][D], struct component *mix, double resp[][K])
{
    for (int k = 0; k < K; ++k) {
        struct component c = {0};
        double nk = 1e-10;
        for (size_t i = 0; i < n; ++i) {
            nk += resp[i][k];
            for (int a = 0; a < D; ++a) c.mean[a] += resp[i][k] * x[i][a];
        }
        for (int a = 0; a < D; ++a) c.mean[a] /= nk;
        for (size_t i = 0; i < n; ++i)
            for (int a = 0; a < D; ++a)
                for (int b = 0; b <= a; ++b)
                    c.cov[a][b] += resp[i][k] * (x[i][a] - c.mean[a]) * (x[i][b] - c.mean[b]);
        for (int a = 0; a < D; ++a)
            for (int b = 0; b <= a; ++b) c.cov[a][b] = c.cov[a][b] / nk + (a == b ? 1e-6 : 0);
        c.weight = nk / n;
        factorize(&c);
        mix[k] = c;
    }
}

int main(int argc, char **argv)
{
    size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 75000;
    assert(n >= 10 * K);
    double (*x)[D] = malloc(n * sizeof *x), (*resp)[K] = malloc(n * sizeof *resp);
    assert(x && resp);

    uint64_t seed = 7;
    for (size_t i = 0; i < n; ++i) {
        int k = (int)(K * next_uniform(&seed));
        double prev = 0;
        for (int a = 0; a < D; ++a) {
            double g = -6;
            for (int t = 0; t < 12; ++t) g += next_uniform(&seed);
            prev = 0.5 * prev + g;
            x[i][a] = 2.0 * sin(1.3 * k * (a + 1) + a) + prev;
        }
    }
    struct component mix[K] = {0};
    for (int k = 0; k < K; ++k) {
        mix[k].weight = 1.0 / K;
        for (int a = 0; a < D; ++a) { mix[k].mean[a] = x[k][a]; mix[k].cov[a][a] = 2; }
        factorize(&mix[k]);
    }
    double old = -INFINITY;
    for (int it = 1; it <= MAX_ITER; ++it) {
        double ll = e_step(n, x, mix, resp);
        m_step(n, x, mix, resp);
        if (it % 10 == 0) printf("iter %2d  mean log-likelihood %.8f\n", it, ll);
        if (ll - old < 1e-10) break;
        old = ll;
    }
    double check = 0;
    for (size_t i = 0; i < n; ++i)
        for (int k = 0; k < K; ++k) check += (k + 1) * resp[i][k];
    for (int k = 0; k < K; ++k) printf("component %d: weight %.4f mean[0] %+.4f\n", k, mix[k].weight, mix[k].mean[0]);
    printf("checksum %a\n", check);
    free(x);
    free(resp);
}
