/* Extracellular array pipeline: band-pass, common average reference,
 * threshold detection, then template matching of each spike. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NCHAN 64
#define NTEMPL 48
#define WIN 40

typedef struct { float b0, b1, b2, a1, a2; } biquad;

static float templ[NTEMPL][WIN];

static biquad design(float fc, int highpass)
{
    float w = 6.2831853f * fc / 30000.f, al = sinf(w) * 0.7071f, c = cosf(w), a0 = 1 + al;
    float g = (highpass ? 1 + c : 1 - c) / (2 * a0);
    biquad q = { g, highpass ? -2 * g : 2 * g, g, -2 * c / a0, (1 - al) / a0 };
    return q;
}

static void filter(const biquad *q, float *x, int n, int dir)
{
    float z1 = 0, z2 = 0;
    for (int t = dir > 0 ? 0 : n - 1; t >= 0 && t < n; t += dir) {
        float y = q->b0 * x[t] + z1;
        z1 = q->b1 * x[t] - q->a1 * y + z2;
        z2 = q->b2 * x[t] - q->a2 * y;
        x[t] = y;
    }
}

static int classify(const float *snippet)
{
    int best = 0;
    float dmin = INFINITY;
    for (int u = 0; u < NTEMPL; u++) {
        float d = 0;
        for (int k = 0; k < WIN; k++) d += (snippet[k] - templ[u][k]) * (snippet[k] - templ[u][k]);
        if (d < dmin) { dmin = d; best = u; }
    }
    return best;
}

int main(int argc, char **argv)
{
    int nsamp = argc > 1 ? atoi(argv[1]) : 240000;
    if (nsamp < 1000) nsamp = 1000;
    float *trace[NCHAN];
    int count[NCHAN][NTEMPL] = {{0}};
    double rms[NCHAN];
    biquad hp = design(300, 1), lp = design(6000, 0);

    for (int u = 0; u < NTEMPL; u++)
        for (int k = 0; k < WIN; k++) {
            float s = (k - 12) / (2.f + 0.5f * (u % 6));
            templ[u][k] = -(60 + 15 * (u / 6)) * (1 - s * s) * expf(-s * s / 2);
        }
    for (int ch = 0; ch < NCHAN; ch++) {
        unsigned r = 2654435761u * (ch + 1);
        trace[ch] = calloc(nsamp, sizeof(float));
        if (!trace[ch]) return 1;
        for (int t = 0; t < nsamp; t++) {
            r = r * 1103515245u + 12345u;
            trace[ch][t] += (r >> 16) / 2048.f - 16;
            if ((r >> 8) % 701 == 0 && t + WIN < nsamp)
                for (int k = 0; k < WIN; k++) trace[ch][t + k] += templ[(ch + t % 3 * 7) % NTEMPL][k];
        }
    }
    for (int ch = 0; ch < NCHAN; ch++)
        for (int dir = 1; dir >= -1; dir -= 2) {
            filter(&hp, trace[ch], nsamp, dir);
            filter(&lp, trace[ch], nsamp, dir);
        }
    for (int t = 0; t < nsamp; t++) {
        float avg = 0;
        for (int ch = 0; ch < NCHAN; ch++) avg += trace[ch][t];
        for (int ch = 0; ch < NCHAN; ch++) trace[ch][t] -= avg / NCHAN;
    }
    int nspikes = 0;
    for (int ch = 0; ch < NCHAN; ch++) {
        const float *x = trace[ch];
        double ss = 0;
        for (int t = 0; t < nsamp; t++) ss += x[t] * x[t];
        rms[ch] = sqrt(ss / nsamp);
        for (int t = 12; t < nsamp - WIN; t++)
            if (x[t] < -4 * rms[ch] && x[t] <= x[t - 1] && x[t] < x[t + 1]) {
                count[ch][classify(x + t - 12)]++;
                nspikes++;
                t += 30; /* refractory period */
            }
    }
    unsigned h = 17;
    double noise = 0;
    for (int ch = 0; ch < NCHAN; ch++) {
        noise += rms[ch];
        for (int u = 0; u < NTEMPL; u++) h = h * 131 + count[ch][u];
        free(trace[ch]);
    }
    printf("%d spikes, hash %08x, rms sum %a\n", nspikes, h, noise);
    return 0;
}
