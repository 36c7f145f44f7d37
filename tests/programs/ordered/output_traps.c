// Output that shows or changes more than its arguments, or that an exit cuts short.
#include "../loops/check.h"
#include <errno.h>

static double heavy(double x)
{
    double sum = 0;
    for (int k = 1; k < 200; k++)
        sum += sin(k * x) / k;
    return sum;
}

void counts_characters(int n)
{
    int width = 0;
    for (int i = 0; i < n; i++) // expect: not parallel, "`printf`"
        printf("%g%n\n", heavy(width + i), &width);
}

void shows_errno(int n)
{
    errno = 0;
    for (int i = 0; i < n; i++) // expect: not parallel, "`printf`"
        printf("%d %m\n", log(heavy(0.2 * i)) > 0);
}

void uses_the_result(int n)
{
    int written = 0;
    for (int i = 0; i < n; i++) // expect: not parallel
        written += printf("%g\n", heavy(written));
}

static char label[4];

void reuses_a_buffer(int n)
{
    for (int i = 0; i < n; i++) {
        label[i % 3] = 'k' + (int)(5 * heavy(0.1 * i));
        printf("%s\n", label);
    }
}

void prints_what_it_changes(int n, char *text, const char *same)
{
    for (int i = 0; i < n; i++) {
        text[i] = 'k' + (int)(5 * heavy(0.1 * i));
        puts(same);
    }
}

void little_else(int n, const double *x)
{
    for (int i = 0; i < n; i++) // expect: serial, "must keep their order"
        printf("%a\n", x[i]);
}

void stops_midway(int n)
{
    for (int i = 0; i < n; i++) {
        double y = heavy(0.1 * i);
        printf("%a\n", y);
        if (y < -1) {
            fprintf(stderr, "too low at %d\n", i);
            exit(3);
        }
    }
}

int main(void)
{
    char text[61] = "";
    counts_characters(60);
    shows_errno(60);
    uses_the_result(60);
    reuses_a_buffer(60);
    prints_what_it_changes(60, text, text);
    little_else(60, doubles(60));
    stops_midway(200);
}
