// An error path that does not run costs nothing. One that runs does so at its place in the order.
// stats: guards_passed >= 2, guards_failed >= 2
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#define N 20000

static int data[N];

static void report(void)
{
    printf("%d %d %d\n", data[0], data[N / 2 - 1], data[N / 2]);
}

static int checked(int i, int size)
{
    assert(i >= 0 && size > 0);
    if (i >= size) {
        fprintf(stderr, "%d is out of range\n", i);
        exit(3);
    }
    return i;
}

static void fill(int *a, int n, int size)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        a[i] += checked(i, size) + 1;
}

static int scale(int *a, int n, int size)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel
        if (!a || i == size)
            return -1;
        a[i] *= 3;
    }
    return 0;
}

static int shift(int *a, int n, const int *by)
{
    for (int i = 0; i < n; i++) {
        if (!by)
            return -1;
        a[i + *by] = 1;
    }
    return 0;
}

static void validate(int *a, int n)
{
    for (int i = 0; i < n; i++) // expect: parallel
        if (a[i] < 0) {
            fprintf(stderr, "negative\n");
            exit(1);
        }
}

int main(void)
{
    atexit(report);
    fill(data, N, N);
    printf("%d\n", scale(data, N, N));
    printf("%d\n", scale(data, N, N / 2));
    printf("%d\n", scale(NULL, N, N));
    printf("%d\n", shift(data, N, NULL));
    validate(data, N);
    fill(data, N, N / 2);
    return 0;
}
