// Calls on disjoint parts that also count, by their results or in a counter.
// stats: goals > 0
#include <stdio.h>

#define N 20011
static int a[N], t[N];
static long moves;

static long merge(int *a, int *t, int lo, int mid, int hi) {
    long count = 0;
    int i = lo, j = mid, k = lo;
    while (i < mid && j < hi)
        if (a[i] <= a[j]) t[k++] = a[i++];
        else { t[k++] = a[j++]; count += mid - i; }
    while (i < mid) t[k++] = a[i++];
    while (j < hi) t[k++] = a[j++];
    for (k = lo; k < hi; k++) a[k] = t[k];
    return count;
}

static long inversions(int *a, int *t, int lo, int hi) {
    long count = 0;
    if (hi - lo > 1) {
        int mid = lo + (hi - lo) / 2;
        count += inversions(a, t, lo, mid); // expect: parallel, "goals"
        count += inversions(a, t, mid, hi);
        count += merge(a, t, lo, mid, hi);
    }
    return count;
}

static unsigned in_one_sum(int *a, int n) {
    if (n < 2) return n ? (a[0] ^= 5) * 2654435761u : 0;
    unsigned sum = in_one_sum(a, n / 2) + in_one_sum(a + n / 2, n - n / 2); // expect: parallel
    for (int i = 1; i < n; i += 7) sum += a[i] ^= a[i - 1];
    return sum - 3;
}

static void tally(int by) { moves += by; }

static void counters(int *a, int n, unsigned char *odd) {
    if (n < 2) return;
    counters(a, n / 2, odd); // expect: parallel
    counters(a + n / 2, n - n / 2, odd);
    a[0] ^= a[n - 1];
    tally(a[0] % 9 - 4);
    *odd += a[0] & 1;
}

#define HALVES(f) \
    if (n < 2) return n ? ++a[0] : 0; \
    long x = f(a, n / 2); \
    long y = f(a + n / 2, n - n / 2)

static long twice(int *a, int n) { HALVES(twice); return (x + y + x) % 1009; } // expect: serial
static long doubled(int *a, int n) { HALVES(doubled); long z = x + y; return z + x; } // expect: serial
static long negated(int *a, int n) { HALVES(negated); return x - y; } // expect: serial
static long dropped(int *a, int n) { HALVES(dropped); if (n & 1) x = 0; return x + y; } // expect: serial
static long stored(int *a, int n) { HALVES(stored); a[0] = x & 7; return x + y; } // expect: serial
static long narrowed(int *a, int n) { HALVES(narrowed); return (short)x + y; } // expect: serial
static long tested(int *a, int n) { HALVES(tested); if (x & 1) y++; return x + y; } // expect: serial
static long looped(int *a, int n) { HALVES(looped); while (n-- % 2) y += x; return y; } // expect: serial

int main(void) {
    unsigned char odd = 0;
    for (int i = 0; i < N; i++) a[i] = i * 2654435761u >> 16;
    printf("%ld\n", inversions(a, t, 0, N));
    printf("%u\n", in_one_sum(a, N));
    counters(a, N, &odd);
    counters(a, N, (unsigned char *)&a[N / 3]);
    printf("%ld %d\n", moves, odd);
    long (*const others[])(int *, int) = {twice, doubled, negated, dropped, stored, narrowed, tested, looped};
    for (int i = 0; i < 8; i++) printf("%ld\n", others[i](a, N));
}
