// Output keeps its order, while what is printed is computed in parallel.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"
#include <errno.h>

static double integral(double x)
{
    double sum = 0;
    for (int k = 1; k < 200; k++)
        sum += sin(k * x) / k;
    return sum;
}

static int escape(double re, double im)
{
    double x = 0, y = 0;
    int steps = 0;
    while (steps < 300 && x * x + y * y < 4) {
        double next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        steps++;
    }
    return steps;
}

void table(int n)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double x = 0.01 * i;
        printf("%d %*.3f %a 100%%\n", i, 9, x, integral(x));
    }
}

void only_the_large(int n, FILE *file, double *kept)
{
    double total = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        double y = kept[i] = integral(0.03 * i);
        total += y;
        if (y > 1) {
            fprintf(file, "%a after %a is %s\n", y, total, y > 1.3 ? "high" : "low");
            fflush(file);
        } else if (y < 0)
            puts("negative");
    }
}

static void report(int at, double value)
{
    const char *sign = "plus";
    if (value < 0)
        sign = "minus";
    printf("%d: %s ", at, sign);
    printf("%a\n", fabs(value));
}

void through_a_callee(int n)
{
    for (int i = 0; i < n; i++) // expect: parallel
        report(i, integral(0.05 * i));
}

void picture(int n)
{
    for (int y = 0; y < n; y++) { // expect: parallel
        for (int x = 0; x < n; x++)
            putchar('a' + escape(3.0 * x / n - 2, 2.0 * y / n - 1) % 26);
        putchar('\n');
    }
}

void records(int n, FILE *file)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double y = integral(0.02 * i);
        unsigned char color[3];
        color[0] = (int)(50 * y + 100);
        color[1] = i;
        color[2] = 7;
        fwrite(&y, sizeof y, 1, file);
        fwrite(color, 1, 3, file);
    }
}

// The last `log` to fail comes before the last output.
void with_errno(int n)
{
    errno = 0;
    for (int i = 0; i < n; i++) // expect: parallel
        printf("%d\n", log(integral(0.2 * i)) > 0);
    printf("%d\n", errno);
}

int main(void)
{
    EACH_SIZE(n) {
        double *kept = doubles(n);
        char bytes[211 * 11];
        FILE *file = tmpfile();
        table(n);
        only_the_large(n, n % 2 ? stdout : stderr, kept);
        show("kept", kept, n * sizeof *kept);
        through_a_callee(n);
        picture(n % 50);
        records(n, file);
        rewind(file);
        show("records", bytes, fread(bytes, 1, sizeof bytes, file));
        fclose(file);
        with_errno(n);
    }
}
