// small: 16
// Emission tomography: MLEM reconstruction of an ellipse phantom from
// parallel projections, pixel-driven projector with linear interpolation.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

typedef struct { int n, n_angles, n_bins; } geometry;

static const struct { float x, y, a, b, phi, activity; } shapes[] = {
    {  0.00f,  0.00f, 0.69f, 0.90f,  0.0f,  1.0f },
    {  0.22f,  0.00f, 0.11f, 0.31f, -0.3f, -0.8f },
    { -0.22f,  0.00f, 0.16f, 0.41f,  0.3f, -0.8f },
    {  0.00f,  0.55f, 0.20f, 0.15f,  0.0f,  1.5f },
    {  0.10f, -0.60f, 0.06f, 0.06f,  0.0f,  4.0f },
};

static void phantom(int n, float *img)
{
    for (int r = 0; r < n; r++)
        for (int c = 0; c < n; c++)
            for (unsigned e = 0; e < sizeof shapes / sizeof *shapes; e++) {
                float x = (2.0f * c + 1) / n - 1 - shapes[e].x, y = (2.0f * r + 1) / n - 1 - shapes[e].y;
                float u = (x * cosf(shapes[e].phi) + y * sinf(shapes[e].phi)) / shapes[e].a;
                float v = (y * cosf(shapes[e].phi) - x * sinf(shapes[e].phi)) / shapes[e].b;
                if (u * u + v * v <= 1) img[r * n + c] += shapes[e].activity;
            }
}

static void project(const geometry *g, const float *restrict img, float *restrict sino)
{
    const float mid = 0.5f * (g->n - 1);
    memset(sino, 0, sizeof(float) * g->n_angles * g->n_bins);
    for (int a = 0; a < g->n_angles; a++) {
        float co = cos(M_PI * a / g->n_angles), si = sin(M_PI * a / g->n_angles);
        float *row = sino + a * g->n_bins;
        for (int r = 0; r < g->n; r++)
            for (int c = 0; c < g->n; c++) {
                float s = (c - mid) * co + (r - mid) * si + 0.5f * (g->n_bins - 1);
                int b = (int)s;
                row[b] += (1 - (s - b)) * img[r * g->n + c];
                row[b + 1] += (s - b) * img[r * g->n + c];
            }
    }
}

static void backproject(const geometry *g, const float *restrict sino, float *restrict img)
{
    const float mid = 0.5f * (g->n - 1);
    memset(img, 0, sizeof(float) * g->n * g->n);
    for (int a = 0; a < g->n_angles; a++) {
        float co = cos(M_PI * a / g->n_angles), si = sin(M_PI * a / g->n_angles);
        const float *row = sino + a * g->n_bins;
        for (int r = 0; r < g->n; r++)
            for (int c = 0; c < g->n; c++) {
                float s = (c - mid) * co + (r - mid) * si + 0.5f * (g->n_bins - 1);
                int b = (int)s;
                img[r * g->n + c] += (1 - (s - b)) * row[b] + (s - b) * row[b + 1];
            }
    }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 176, status = 1;
    if (n < 8) {
        fprintf(stderr, "image size must be >= 8\n");
        return 1;
    }
    geometry g = { n, n, 3 * n / 2 + 4 };
    int npix = n * n, nsino = g.n_angles * g.n_bins;
    float *truth = calloc(npix, sizeof(float)), *est = calloc(npix, sizeof(float));
    float *corr = calloc(npix, sizeof(float));
    float *meas = calloc(nsino, sizeof(float)), *ratio = calloc(nsino, sizeof(float));
    if (!truth || !est || !corr || !meas || !ratio) goto done;

    phantom(n, truth);
    project(&g, truth, meas);
    for (int i = 0; i < nsino; i++) meas[i] = roundf(meas[i]) + 0.5f; // counts + randoms
    for (int i = 0; i < npix; i++) est[i] = 1;

    for (int it = 1; it <= 20; it++) {
        double loglik = 0, err = 0;
        project(&g, est, ratio);
        for (int i = 0; i < nsino; i++) {
            float expected = ratio[i] + 0.5f;
            loglik += meas[i] * logf(expected) - expected;
            ratio[i] = meas[i] / expected;
        }
        backproject(&g, ratio, corr);
        for (int i = 0; i < npix; i++) {
            est[i] *= corr[i] / g.n_angles;
            err += (est[i] - truth[i]) * (est[i] - truth[i]);
        }
        if (it % 5 == 0) printf("iteration %2d: logL %.1f rmse %.5f\n", it, loglik, sqrt(err / npix));
    }
    double check = 0;
    for (int i = 0; i < npix; i++) check += est[i] * (1.0 + i % 11);
    printf("checksum %a\n", check);
    status = 0;
done:
    free(truth); free(est); free(corr); free(meas); free(ratio);
    return status;
}
