// A call in the first clause of a `for` runs once, as it is, before the region.
// stats: guards_passed >= 3, guards_failed == 0
#include "../loops/check.h"

static int announced(int value)
{
    printf("start %d\n", value);
    return value + (int)draw() % 3;
}

static void with_a_goto(int n, double *x)
{
    int last;
    if (n < 0)
        goto end;
    for (int round = 0; round < 3; round++)
        for (int i = announced(round ? last % 5 : 0); i < n; i++) { // expect: parallel
            last = i + round;
            x[i] += sin(last);
        }
end:;
}

int main(int argc, char **argv)
{
    int n = 5000 * argc, i;
    double *x = doubles(n);
    char *text = calloc(n + 1, 1);
    FILL(text, n - 7, 'a' + draw() % 26);
    for (i = announced(3); i < n; i++) // expect: parallel
        x[i] = sin(x[i]);
    printf("%d\n", i);
    if (argv[0])
        for (size_t k = 0, length = strlen(text); k < length; k++) // expect: parallel
            x[k] += cos(text[k]);
    else
        puts("no name");
    for (int k = announced(n); k < n; k++) // expect: parallel
        x[k] = exp(x[k]);
    for (size_t k = 0; k < strlen(text); k++) // expect: serial, "`strlen` in its test"
        x[k] += text[k];
    for (i = 1; i < n; i = 2 * i + (x[i] > 0)) // expect: serial, "`i` is tested at line 42"
        x[i] = sin(x[i]) * cos(i);
    with_a_goto(n, x);
    show("x", x, n * sizeof *x);
}
