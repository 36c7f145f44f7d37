// A loop checks its data and then looks it up in a table. Bad data must not send a read astray.
// stats: guards_passed >= 2, parallel_regions >= 3
#include "../loops/check.h"
#include <assert.h>

#define N 20000

static double curve[64][8];
static unsigned char shuffle[256];
static long keys[N];
static double out[N];

static void report(void) { show("out", out, sizeof out); }

static double checked(long key)
{
    if (key < 0 || key > 255) {
        printf("bad key %ld\n", key);
        exit(3);
    }
    return curve[shuffle[key] % 64][key % 8];
}

static double squashed(double a)
{
    assert(!isnan(a));
    if (a < -4 || a >= 4)
        return curve[a < 0 ? 0 : 63][7];
    return curve[(size_t)((a + 4) * 7.9)][1];
}

static void layer(int n, int inputs, const double *w, const double *in, double *to)
{
    for (int j = 0; j < n; j++) { // expect: parallel
        double sum = -*w++;
        for (int k = 0; k < inputs; k++)
            sum += *w++ * in[k];
        *to++ = squashed(sum);
    }
}

static void translate(int n)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        out[i] += checked(keys[i]);
}

int main(int argc, char **argv)
{
    (void)argv;
    atexit(report);
    FILL(shuffle, 256, draw());
    FILL(keys, N, draw() % 256);
    for (int i = 0; i < 512; i++)
        curve[i / 8][i % 8] = draw() % 1000 / 7.0;
    layer(300 * argc, 37 * argc, doubles(300 * 38), doubles(37), out);
    report();
    layer(300, -5 * argc, doubles(300), doubles(1), out);
    layer(300, argc - 1, doubles(300), doubles(1), out + 300);
    report();
    translate(N * argc);
    report();
    keys[N / 2] = 1L << 45, keys[N / 2 + 1] = -(1L << 40), keys[N - 1] = 256;
    translate(N * argc);
}
