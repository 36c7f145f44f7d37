// A search looks ahead in parallel, and the first hit in serial order wins.
// stats: guards_passed > 100, parallel_regions > 0
#include "../loops/check.h"
#include <errno.h>

enum { WIDTH = 64 };

static double distance(const double *a, const double *b)
{
    double sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    return sum;
}

static unsigned long hash(unsigned long x)
{
    for (int round = 0; round < 40; round++)
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + round;
    return x;
}

int by_return(int n, const double *rows, const double *key)
{
    for (int i = 0; i < n; i++) // expect: parallel
        if (distance(rows + i * WIDTH, key) < 1e-9)
            return i;
    return -1;
}

void by_break(int n, const double *rows, const double *key)
{
    int i, far = 0;
    double last = -1;
    for (i = n - 1; i >= 0; i--) { // expect: parallel
        last = distance(rows + i * WIDTH, key);
        if (last < 1e-9) {
            printf("found after %d\n", far);
            break;
        }
        far += last > 10;
    }
    printf("%d %d %a\n", i, far, last);
}

void by_goto(int n, const double *x)
{
    int i, j = -1, rows = 0;
    for (i = 0; i < n; i++, rows += 2) // expect: parallel
        for (j = 0; j < n; j++)
            if (fabs(sin(x[i] + x[j]) - 0.5) < 1e-5)
                goto found;
    puts("no pair");
    return;
found:
    printf("%d %d %d\n", i, j, rows);
}

void by_flag(int n, unsigned long seed)
{
    int found = 0, at = -1, i = 0;
    while (i < n && !found) { // expect: parallel
        if (hash(seed + i) % 300 == 0) {
            found = 1;
            at = i;
        }
        i++;
    }
    printf("%d %d\n", at, i);
}

unsigned long without_a_bound(unsigned long start)
{
    for (unsigned long nonce = start;; nonce++) { // expect: parallel
        if (hash(nonce) >> 52)
            continue;
        return nonce;
    }
}

void until_a_sum(int n)
{
    double sum = 0;
    int k;
    errno = 0;
    for (k = 1; k < 1000; k++) { // expect: parallel
        sum += exp(sin(k)) + sqrt(n + 1.0 - k);
        if (k > n || sum > 1500)
            break;
    }
    printf("%d %a %d\n", k, sum, errno);
}

void first_inside(int n)
{
    int i;
    for (i = 0; i < n; i++) { // expect: parallel
        double c = 0.6 - 1e-3 * i, x = 0;
        int steps = 0;
        while (x < 2 && steps < 60) {
            x = x * x + c;
            steps++;
        }
        if (steps == 60)
            break;
    }
    printf("%d\n", i);
}

int main(void)
{
    EACH_SIZE(n) {
        double *rows = doubles(4 * n * WIDTH), *absent = doubles(WIDTH);
        for (int at = 0; at < 4 * n; at += 1 + at / 2) {
            printf("%d\n", by_return(4 * n, rows, rows + at * WIDTH));
            by_break(4 * n, rows, rows + at * WIDTH);
        }
        printf("%d\n", by_return(4 * n, rows, absent));
        by_break(4 * n, rows, absent);
        by_goto(2 * n, rows);
        by_flag(4 * n, 1000 * n);
        printf("%lu\n", without_a_bound(-2000ul * n));
        until_a_sum(n);
        first_inside(3 * n);
    }
}
