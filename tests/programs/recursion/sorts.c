// Sorts and transforms that divide an array, in several styles.
// stats: goals > 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 20011
static int data[N], spare[N];

static void by_length(int *a, int *tmp, size_t n) {
    if (n <= 1) return;
    size_t half = n / 2, i = 0, j = half, k = 0;
    by_length(a, tmp, half); // expect: parallel
    by_length(a + half, tmp + half, n - half); // expect: parallel
    while (i < half && j < n) tmp[k++] = a[j] < a[i] ? a[j++] : a[i++];
    while (i < half) tmp[k++] = a[i++];
    while (j < n) tmp[k++] = a[j++];
    memcpy(a, tmp, n * sizeof *a);
}

static void merge(int a[], int l, int m, int r) {
    int n1 = m - l + 1, n2 = r - m, i, j, k = l;
    int *left = malloc(n1 * sizeof(int)), *right = malloc(n2 * sizeof(int));
    for (i = 0; i < n1; i++) left[i] = a[l + i];
    for (j = 0; j < n2; j++) right[j] = a[m + 1 + j];
    for (i = j = 0; i < n1 && j < n2; k++)
        if (left[i] <= right[j]) a[k] = left[i++];
        else a[k] = right[j++];
    while (i < n1) a[k++] = left[i++];
    while (j < n2) a[k++] = right[j++];
    free(left);
    free(right);
}

static void inclusive(int a[], int l, int r) {
    if (l < r) {
        int m = (l + r) / 2;
        inclusive(a, l, m); // expect: parallel
        inclusive(a, m + 1, r);
        merge(a, l, m, r);
    }
}

static void quick(int low, int high) {
    int pivot = data[high], i = low - 1, t;
    for (int j = low; j < high; j++)
        if (data[j] < pivot) t = data[++i], data[i] = data[j], data[j] = t;
    data[high] = data[i + 1];
    data[i + 1] = pivot;
    if (low < i) quick(low, i); // expect: parallel
    if (i + 2 < high) quick(i + 2, high);
}

static void on_copies(int *a, int n) {
    if (n < 2) return;
    int half = n / 2, i = 0, j = 0, k = 0;
    int *left = malloc(half * sizeof *a), *right = malloc((n - half) * sizeof *a);
    if (left == NULL || right == NULL) abort();
    memcpy(left, a, half * sizeof *a);
    memcpy(right, a + half, (n - half) * sizeof *a);
    on_copies(left, half); // expect: parallel
    on_copies(right, n - half);
    while (i < half && j < n - half) a[k++] = left[i] <= right[j] ? left[i++] : right[j++];
    while (i < half) a[k++] = left[i++];
    while (j < n - half) a[k++] = right[j++];
    free(left);
    free(right);
}

static void walsh(double *x, int n) {
    if (n < 2) return;
    int h = n >> 1;
    for (int i = 0; i < h; i++) {
        double u = x[i], v = x[i + h];
        x[i] = u + v;
        x[i + h] = (u - v) / 3;
    }
    walsh(x, h); // expect: parallel
    walsh(x + h, h);
}

static void report_and_shuffle(void) {
    unsigned hash = 0;
    for (int i = 0; i < N; i++) hash = hash * 31 + data[i], data[i] = (hash ^ i) * 2654435761u >> 9;
    printf("%u\n", hash);
}

int main(void) {
    static double wave[4096];
    report_and_shuffle();
    by_length(data, spare, N);
    report_and_shuffle();
    by_length(data, data + 7, N - 7); /* The guard fails. */
    report_and_shuffle();
    inclusive(data, 0, N - 1);
    report_and_shuffle();
    on_copies(data, N);
    report_and_shuffle();
    quick(0, N - 1);
    report_and_shuffle();
    for (int i = 0; i < 4096; i++) wave[i] = data[i];
    walsh(wave, 4096);
    printf("%a %a\n", wave[1], wave[4095]);
}
