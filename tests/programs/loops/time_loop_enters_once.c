// Three time loops that cannot be tiled: each enters the pool once, however it ends.
// stats: parallel_regions == 3, jobs > 100
#include <stdio.h>

enum { N = 3000 };
static double x[N], y[N];
static volatile int ticks;

static void spread(void) {
    for (int i = 0; i < N; i++) // expect forced: parallel
        y[i] = x[(i * 7) % N] * 0.5 + i;
}

static void gather(void) {
    for (int i = 0; i < N; i++) // expect forced: parallel
        x[i] = y[N - 1 - i] * 0.25;
}

static int until(int last) {
    for (int step = 0;; step++) {
        spread();
        gather();
        if (ticks++ == last) return step;
    }
}

int main(void) {
    printf("%d\n", until(20));
    if (ticks > 0)
        do {
            for (int i = 0; i < N; i++) // expect forced: parallel
                x[i] += y[i];
            ticks++;
        } while (ticks < 70);
    else
        return 1;
    while (1) {
        spread();
        gather();
        if (++ticks == 90) break;
    }
    printf("%a %a\n", x[17], y[N - 1]);
}
