// Merges and partitions that lose their branch. Each such statement is marked "selected".
// stats: goals > 0
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define N 5003
struct item { float key; short tag, spare; };

static void swap(float *a, float *b) { float t = *a; *a = *b; *b = t; }

static void items(struct item *a, struct item *t, int lo, int hi) {
    if (hi - lo < 2) return;
    int mid = (lo + hi) / 2, i = lo, j = mid, k = lo;
    items(a, t, lo, mid); // expect: parallel
    items(a, t, mid, hi);
    while (i < mid && j < hi)
        if (!(a[j].key < a[i].key)) t[k++] = a[i++];
        else t[k++] = a[j++]; // selected
    while (i < mid) t[k++] = a[i++];
    while (j < hi) t[k++] = a[j++];
    for (k = lo; k < hi; k++) a[k] = t[k];
}

static void bytes(signed char *a, signed char *t, size_t n) {
    if (n < 2) return;
    size_t i = 0, j = n / 2, k = 0;
    bytes(a, t, j); // expect: parallel
    bytes(a + j, t + j, n - j);
    while (i < n / 2 && j < n) t[k++] = a[j] < a[i] ? a[j++] : a[i++]; // selected
    while (i < n / 2) {
        signed char next = a[i] < a[0] ? a[i++] : a[i++] + 1;
        t[k++] = next;
    }
    while (j < n) t[k++] = a[j++];
    memcpy(a, t, n);
}

static void lomuto(float *v, int lo, int hi) {
    if (lo >= hi) return;
    int store = lo;
    for (int i = lo; i < hi; i++)
        if (v[i] < v[hi]) swap(&v[i], &v[store++]); // selected
    swap(&v[store], &v[hi]);
    lomuto(v, lo, store - 1); // expect: parallel
    lomuto(v, store + 1, hi);
}

/* `last` is used afterwards, and `out` may be neither read nor written unless something is found. */
static void gather(const int *a, int *out, int lo, int hi, int limit) {
    if (hi - lo > 64) {
        gather(a, out, lo, (lo + hi) / 2, limit); // expect: parallel
        gather(a, out, (lo + hi) / 2, hi, limit);
        return;
    }
    int k = lo, last = -1, least = limit;
    for (int i = lo; i < hi; i++) {
        if (a[i] < limit) { last = a[i] * 3; out[k] += last; k++; } // selected
        if (a[i] < least) least = a[i];
    }
    if (k > lo) out[lo] += last - least;
}

/* The loops here must end as they would if they stood once. */
static void odd_loops(int *a, int *out, int n, int limit) {
    if (n > 900) {
        odd_loops(a, out, n / 2, limit); // expect: parallel
        odd_loops(a + n / 2, out + n / 2, n - n / 2, limit);
        return;
    }
    int i = 0, k = 0, tests = 0;
    for (;; i++) {
        if (i >= n || a[i] == 77) break;
        if (a[i] % 5 == 0) continue;
        if (a[i] < limit) out[k++] = a[i]; // selected
    }
    for (k = i = 0; tests++, i < n; i++)
        if (a[i] > limit) out[k++] += a[i]; // selected
    k = 0;
#pragma GCC unroll 2
    for (i = 0; i < n; i++)
        if (a[i] >= limit) out[k++] -= i;
    if (n > 0) out[0] += tests;
}

int main(void) {
    static struct item all[N], spare[N];
    static signed char small[N], room[N];
    static float reals[N];
    static int numbers[N], found[N];
    for (int i = 0; i < N; i++) {
        small[i] = numbers[i] = i * 2654435761u >> 20;
        reals[i] = i % 600 ? numbers[i] % 999 : NAN;
        all[i] = (struct item){reals[i], i, 0};
    }
    /* The second time all is in order, and the loops go back to their branches halfway. */
    for (int round = 0; round < 2; round++) {
        items(all, spare, 0, N);
        bytes(small, room, N);
    }
    lomuto(reals, 0, N - 1);
    gather(numbers, found, 0, N, 2000);
    gather(numbers, mmap(0, sizeof found, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, N, 0);
    odd_loops(numbers, found, N, 2000);
    odd_loops(numbers, found, N, 4090);
    unsigned hash = 0;
    for (int i = 0; i < N; i++) hash = hash * 31 + all[i].tag + small[i] + found[i] + (reals[i] > i / 5);
    printf("%u\n", hash);
}
