// Each kind of clause and test, and the loops next to them that no clause covers.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 5000
static double a[N + 1], b[N];
static int g, seen;

#ifdef _OPENMP
#error "the serial build has no OpenMP"
#endif

static void shift(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++) // marked
        to[i] = from[i] + 1;
}

static void shrink(int *p, const int *n)
{
    for (int i = 0; i < *n; i++) // marked
        p[i] = 3;
}

static int last_counter(int n)
{
    int i = 77, t = -1;
    for (i = 4; i < n; i++) { // marked
        t = i * i;
        b[i] = t;
    }
    return i + t;
}

static double sum_of(int n)
{
    float sum = 0;
    for (int i = n - 1; i >= 0; i--) // marked
        sum += sin(a[i]);
    return sum;
}

static void rows(double **m, int n)
{
    for (int i = 0; i < n; i++) // marked
        for (int j = 0; j < n; j++)
            m[i][j] = m[i][j] * 0.5 + i;
}

static void count(int *bins, const double *x, int n)
{
    for (int i = 0; i < n; i++) { // marked
        int bin = (int)x[i] - 3;
        if (bin < 20)
            bins[bin] += i;
    }
}

static int leave(int n, int limit)
{
    for (int i = 0; i < n; i++) { // unmarked
        if (i > limit) return 1;
        b[i] += 1;
    }
    return 0;
}

static int report(int n, int verbose)
{
    int sum = 7, told = 0;
    for (int i = 0; i < n; i++) { // marked
        if (verbose) told = printf("%d\n", sum);
        sum += i;
    }
    return sum + told;
}

__attribute__((noinline)) static void extremes(double worst)
{
    double largest = worst;
    for (int i = 0; i < N; i++) { // marked
        double size = fabs(a[i]);
        worst = size > worst ? size : worst;
        largest = fmax(largest, size);
    }
    printf("%a %a\n", worst, largest);
}

static int peek(void) { return seen; }

int main(void)
{
    int i, k = 0, at = -1, found = 0, top = -9, words[40], p[40] = { [9] = 30 };
    unsigned bits = ~0u, product = 1;
    double best = -1, widest = 0, *table[40];

    for (g = 0; g < N; g++) // marked
        a[g] = (g * 37 % 101) * 0.25;
    shift(b, a, N);
    shift(a + 1, a, 50);
    shrink(p, p + 9);
    printf("%d %g %d %d %d %a\n", g, a[50], p[20], last_counter(0), last_counter(N), sum_of(N));

    for (i = 0; i < N; i++) { // marked
        bits &= (unsigned)a[i] | 64;
        product *= 2u * i + 1;
        top = (int)a[i] > top ? (int)a[i] : top;
        widest = fmax(widest, fabs(a[i]));
        if (a[i] == 25) found = 1;
    }
    for (i = 0; i < N; i++) { // marked
        double x = cos(a[i]);
        if (x > best) {
            best = x;
            at = i;
        }
    }
    for (i = 0; i < N; i++) { // marked
        for (int j = 0; j < 40; j++) words[j] = i + j;
        for (int j = 0; j < 40; j++) b[i] += words[39 - j] * j;
    }
    for (i = 0; i < N; i++) { // unmarked
        b[i] += k;
        k += 2;
    }
    for (i = 0; i < N; i++) { // unmarked
        seen = i;
        b[i] += peek();
    }
# pragma omp parallel for
    for (i = 1; i < N; i++) // unmarked
        b[i] += b[i - 1] * 0.5;

    const double two = 2;
    for (i = 0; i < N; i++) // unmarked
        b[i] = pow(b[i], two);
    printf("%d %d\n", leave(N, 99), report(N, 0));
    printf("%d\n", report(3, 1));
    extremes(0);
    extremes(NAN);
    count(p + 3, a, N);
    for (i = 0; i < N; i++) // marked
        p[(int)a[i] % 40]++;
    printf("%d %d %d\n", p[0], p[9], p[24]);

    for (i = 0; i < 40; i++)
        table[i] = a + i * 40;
    rows(table, 40);
    table[39] = table[0];
    rows(table, 40);
    printf("%u %u %d %g %d %a %d %a %a %d\n", bits, product, top, widest, found, best, at, b[N - 1], a[3], __LINE__);
    return 0;
}
