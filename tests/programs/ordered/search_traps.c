// Past its first hit, each of these searches would fault, trap, hang, store or set errno.
#include "../loops/check.h"
#include <errno.h>
#include <sys/mman.h>

enum { PAGE = 4096, COUNT = PAGE / sizeof(double) };

static double *before_a_hole(int protection)
{
    char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, PAGE, protection);
    return (double *)pages;
}

int reads_to_the_edge(int n, const double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        if (exp(x[i]) > 2)
            return i;
    return -1;
}

int follows_rows(int n, double **rows)
{
    for (int i = 0; i < n; i++) {
        if (exp(rows[i][0]) > 2)
            return i;
    }
    return -1;
}

int divides(int n, const int *by)
{
    int i;
    for (i = 0; i < n; i++) // expect: serial, "may leave the loop early"
        if (sin(1000 / by[i]) < 0)
            break;
    return i;
}

int never_ends_later(int n, const int *step)
{
    for (int i = 0; i < n; i++) { // expect: serial
        double x = 0;
        while (x < 3)
            x += step[i];
        if (x > 50)
            return i;
    }
    return -1;
}

int stores(int n, const double *x, double *y)
{
    int i;
    for (i = 0; i < n; i++) { // expect: serial
        y[i] = sin(i);
        if (x[i] > 0.9)
            break;
    }
    return i;
}

int sets_errno_later(int n)
{
    int i;
    for (i = 0; i < n; i++) // expect: parallel
        if (log(300.0 - i) < 0.1)
            break;
    return i;
}

// Setting `idle` does not end this one.
int goes_on(int n)
{
    int idle = 0, i;
    for (i = 0; i < n && idle < 70; i++) {
        if (sin(i * 0.1) * cos(i * 0.013) > 0.8)
            idle = 0;
        idle++;
    }
    return i;
}

int main(int argc, char **argv)
{
    double *x = before_a_hole(PROT_NONE), *y = before_a_hole(PROT_READ), *rows[1000];
    int numbers[1000] = {0}, n = 999 + argc;
    x[COUNT - 1] = 1;
    FILL(rows, 1000, at < COUNT ? x + at : at % 2 ? 0 : x + COUNT);
    FILL(numbers, 300, at < 299 ? 1000 : 250);
    printf("%d %d\n", reads_to_the_edge(n, x), follows_rows(n, rows));
    printf("%d\n", divides(n, numbers));
    FILL(numbers, 299, 1);
    printf("%d\n", never_ends_later(n, numbers));
    printf("%d\n", stores(n, x, y));
    errno = 0;
    int last = sets_errno_later(n), error = errno;
    printf("%d %d %d\n", last, error, goes_on(9 * n));
}
