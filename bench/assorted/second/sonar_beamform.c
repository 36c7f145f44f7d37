// small: 400
/* Passive line array: band-pass each hydrophone, delay-and-sum over bearing,
 * then matched-filter the strongest beam against the known chirp. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

#define NCH     32
#define NBEAM   121
#define NREF    256
#define FS      8000.0f
#define SPACING 0.6f
#define C_WATER 1500.0f
#define PI_F    3.14159265f

struct biquad { float b0, b1, b2, a1, a2, z1, z2; };

static unsigned lfsr = 0xACE1BEEFu;
static float noise(void)
{
    lfsr ^= lfsr << 13; lfsr ^= lfsr >> 17; lfsr ^= lfsr << 5;
    return (lfsr >> 8) / 8388608.0f - 1.0f;
}

static void bandpass_init(struct biquad *f, float f0, float q)
{
    float w = 2 * PI_F * f0 / FS, al = sinf(w) / (2 * q), a0 = 1 + al;
    memset(f, 0, sizeof *f);
    f->b0 = al / a0;
    f->b2 = -al / a0;
    f->a1 = -2 * cosf(w) / a0;
    f->a2 = (1 - al) / a0;
}

static float biquad_tick(struct biquad *f, float x)
{
    float y = f->b0 * x + f->z1;
    f->z1 = f->b1 * x - f->a1 * y + f->z2;
    f->z2 = f->b2 * x - f->a2 * y;
    return y;
}

static float chirp(float t)     /* t in samples, repeats every 512 */
{
    t -= 512 * floorf(t / 512);
    return t < NREF ? sinf(2 * PI_F * (600 * t + 300 * t * t / NREF) / FS) : 0;
}

static float delay(int ch, float deg) { return ch * SPACING * sinf(deg * PI_F / 180) / C_WATER * FS; }

static void steer(float *const *in, int n, float deg, float *out)
{
    int ch, t;
    memset(out, 0, n * sizeof *out);
    for (ch = 0; ch < NCH; ch++) {
        float d = delay(ch, deg), shade = 0.54f - 0.46f * cosf(2 * PI_F * ch / (NCH - 1));
        int k = (int)floorf(d);
        float fr = d - k;
        for (t = 0; t < n; t++)
            if (t + k >= 0 && t + k + 1 < n)
                out[t] += shade * ((1 - fr) * in[ch][t + k] + fr * in[ch][t + k + 1]);
    }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 128000;
    float *x[NCH], *beam, ref[NREF], peak = 0;
    double power[NBEAM], sum = 0, csum = 0;
    int ch, b, t, k, best = 0, tpeak = 0;

    if (n < NREF) {
        fprintf(stderr, "need at least %d samples\n", NREF);
        return 1;
    }
    beam = malloc(n * sizeof *beam);
    for (ch = 0; ch < NCH; ch++) {
        float d = delay(ch, 23.0f);
        x[ch] = malloc(n * sizeof(float));
        for (t = 0; t < n; t++)
            x[ch][t] = 0.5f * chirp(t - d) + noise();
    }
    for (ch = 0; ch < NCH; ch++) {
        struct biquad f;
        bandpass_init(&f, 850, 1.2f);
        for (t = 0; t < n; t++)
            x[ch][t] = biquad_tick(&f, x[ch][t]);
    }
    for (b = 0; b < NBEAM; b++) {
        steer(x, n, b - 60.0f, beam);
        power[b] = 0;
        for (t = 0; t < n; t++)
            power[b] += beam[t] * beam[t];
        if (power[b] > power[best])
            best = b;
        sum += power[b];
    }
    steer(x, n, best - 60.0f, beam);
    for (k = 0; k < NREF; k++)
        ref[k] = chirp(k);
    for (t = 0; t + NREF <= n; t++) {
        float c = 0;
        for (k = 0; k < NREF; k++)
            c += ref[k] * beam[t + k];
        csum += fabsf(c);
        if (c > peak) { peak = c; tpeak = t; }
    }
    printf("bearing %d deg, level %.2f dB\n", best - 60, 10 * log10(power[best] / n));
    printf("strongest ping at sample %d (%.1f)\n", tpeak, peak);
    printf("checksum %a %a\n", sum, csum);
    for (ch = 0; ch < NCH; ch++)
        free(x[ch]);
    free(beam);
    return 0;
}
