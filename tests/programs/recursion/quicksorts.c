// Quicksorts as people write them. Those with scans that only the data ends run on trial.
// stats: goals > 0
#include <math.h>
#include <stdio.h>

#define N 9001
#define SWAP(x, y) do { int t = (x); (x) = (y); (y) = t; } while (0)
static int data[N];

static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
static int split(int a[], int lo, int hi);

static void hoare(int a[], int lo, int hi) {
    if (lo >= hi) return;
    int p = split(a, lo, hi);
    hoare(a, lo, p); // expect: parallel
    hoare(a, p + 1, hi);
}

static int split(int a[], int lo, int hi) {
    int pivot = a[lo], i = lo - 1, j = hi + 1;
    for (;;) {
        do i++; while (a[i] < pivot);
        do j--; while (a[j] > pivot);
        if (i >= j) return j;
        swap(&a[i], &a[j]);
    }
}

static void crossing(double *a, int left, int right) {
    int i = left, j = right;
    double pivot = a[(left + right) / 2];
    while (i <= j) {
        while (a[i] < pivot) i++;
        while (a[j] > pivot) j--;
        if (i <= j) {
            double t = a[i];
            a[i++] = a[j];
            a[j--] = t;
        }
    }
    if (left < j) crossing(a, left, j); // expect: parallel
    if (i < right) crossing(a, i, right);
}

static void insertion(int *a, int lo, int hi) {
    for (int i = lo + 1; i <= hi; i++) {
        int key = a[i], j = i - 1;
        for (; j >= lo && a[j] > key; j--) a[j + 1] = a[j];
        a[j + 1] = key;
    }
}

static void median(int *a, int lo, int hi) {
    if (hi - lo < 12) {
        insertion(a, lo, hi);
        return;
    }
    int mid = lo + (hi - lo) / 2, i = lo, j = hi - 1;
    if (a[mid] < a[lo]) SWAP(a[mid], a[lo]);
    if (a[hi] < a[lo]) SWAP(a[hi], a[lo]);
    if (a[hi] < a[mid]) SWAP(a[hi], a[mid]);
    SWAP(a[mid], a[hi - 1]);
    int pivot = a[hi - 1];
    for (;;) {
        while (a[++i] < pivot) {}
        while (a[--j] > pivot) {}
        if (i >= j) break;
        SWAP(a[i], a[j]);
    }
    SWAP(a[i], a[hi - 1]);
    median(a, lo, i - 1); // expect: parallel
    median(a, i + 1, hi);
}

static void three_way(int *a, int lo, int hi) {
    if (hi <= lo) return;
    int less = lo, i = lo + 1, greater = hi, pivot = a[lo];
    while (i <= greater)
        if (a[i] < pivot) swap(a + less++, a + i++);
        else if (a[i] > pivot) swap(a + i, a + greater--);
        else i++;
    three_way(a, lo, less - 1); // expect: parallel
    three_way(a, greater + 1, hi);
}

static void smaller_first(int *a, int lo, int hi) {
    while (lo < hi) {
        int p = split(a, lo, hi);
        if (p - lo < hi - p) {
            smaller_first(a, lo, p); // expect: parallel
            lo = p + 1;
        } else {
            smaller_first(a, p + 1, hi);
            hi = p;
        }
    }
}

static void by_length(int *a, size_t n) {
    if (n < 2) return;
    int pivot = a[n / 2];
    size_t i, j;
    for (i = 0, j = n - 1;; i++, j--) {
        while (a[i] < pivot) i++;
        while (a[j] > pivot) j--;
        if (i >= j) break;
        SWAP(a[i], a[j]);
    }
    by_length(a, i); // expect: parallel
    by_length(a + i, n - i);
}

/* Its scan runs on into later parts, and writes there. The trial fails and is undone. */
static void trespassing(int *a, int lo, int hi) {
    int i = lo;
    while (a[i] % 16) a[i++] += 3;
    if (hi - lo < 4) return;
    trespassing(a, lo, (lo + hi) / 2); // expect: parallel
    trespassing(a, (lo + hi) / 2, hi);
}

/* On data that an earlier call should have changed, this would divide by zero. */
static void dividing(int *a, int lo, int hi) {
    int i = lo;
    while (a[i] > 0 && i < N - 1) a[++i] |= 1;
    if (hi - lo < 900) a[lo] = 1 + (1 << 20) / (a[lo] | !lo);
    if (hi - lo < 900) return;
    dividing(a, lo, (lo + hi) / 2); // expect: serial
    dividing(a, (lo + hi) / 2, hi);
}

static void report_and_shuffle(void) {
    unsigned hash = 0;
    for (int i = 0; i < N; i++) hash = hash * 31 + data[i], data[i] = (hash ^ i) * 2654435761u >> 19;
    printf("%u\n", hash);
}

int main(void) {
    void (*const sorts[])(int *, int, int) = {hoare, median, three_way, smaller_first};
    static double reals[N];
    for (int i = 0; i < 4; i++) {
        report_and_shuffle();
        sorts[i](data, 0, N - 1);
        sorts[i](data, 5, 4);
    }
    report_and_shuffle();
    by_length(data, N);
    report_and_shuffle();
    for (int i = 0; i < N; i++) reals[i] = i % 700 ? data[i] : NAN;
    crossing(reals, 0, N - 1);
    for (int i = 0; i < N; i += 500) printf("%g ", reals[i]);
    data[N - 1] = 0;
    trespassing(data, 0, N - 1);
    report_and_shuffle();
    for (int i = 0; i < N; i++) data[i] |= 1;
    dividing(data, 0, N - 1);
    report_and_shuffle();
}
