// Parts that are given by two pointers, or by a difference of pointers.
// stats: goals > 0
#include <stdio.h>
#include <string.h>

#define N 20011
static int a[N + 1], t[N];

static void merged(int *lo, int *hi, int *t) {
    if (hi - lo < 2) return;
    int *mid = lo + (hi - lo) / 2;
    merged(lo, mid, t); // expect: parallel
    merged(mid, hi, t + (mid - lo));
    int *i = lo, *j = mid, *k = t;
    while (i < mid && j < hi) *k++ = *j < *i ? *j++ : *i++;
    while (i < mid) *k++ = *i++;
    while (j < hi) *k++ = *j++;
    memcpy(lo, t, (hi - lo) * sizeof *t);
}

static void swap(int *p, int *q) { int held = *p; *p = *q; *q = held; }

static void inclusive(int *first, int *last) {
    if (first >= last) return;
    int *store = first;
    for (int *p = first; p != last; p++)
        if (*p < *last) swap(p, store++);
    swap(store, last);
    inclusive(first, store - 1); // expect: parallel
    inclusive(store + 1, last);
}

static void by_difference(int *v, long n) {
    if (n < 2) return;
    int *store = v;
    for (int *p = v + 1; p < v + n; p++)
        if (*p < *v) swap(p, ++store);
    swap(v, store);
    by_difference(v, store - v); // expect: parallel
    by_difference(store + 1, v + n - store - 1);
}

static void shares_middle(int *lo, int *hi) {
    if (hi - lo < 2) { *hi += *lo % 7; return; }
    int *mid = lo + (hi - lo) / 2;
    shares_middle(lo, mid); // expect: serial
    shares_middle(mid, hi);
}

static void straddles(int *lo, int *hi) {
    if (hi - lo < 2) { if (lo < hi) lo[1] ^= lo[0] / 3; return; }
    straddles(lo, lo + (hi - lo) / 2); // expect: serial
    straddles(lo + (hi - lo) / 2, hi);
}

static unsigned shuffle(void) {
    unsigned hash = 0;
    for (int i = 0; i < N; i++) hash = hash * 31 + a[i], a[i] = hash * 2654435761u >> 12;
    return hash;
}

int main(void) {
    a[0] = 1;
    shuffle();
    merged(a, a + N, t);
    printf("%u\n", shuffle());
    merged(a, a + N / 2, a + N / 4);
    merged(a + 9, a, t);
    printf("%u\n", shuffle());
    inclusive(a, a + N - 1);
    printf("%u\n", shuffle());
    by_difference(a, N);
    printf("%u\n", shuffle());
    shares_middle(a, a + N);
    straddles(a, a + N);
    printf("%u\n", shuffle());
}
