/* Two members of a union are the same bytes, whatever their types say. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

union word { float real; int bits; };

static void by_rows(union word **rows, const short *to, const short *from, long *out, int n) {
    for (int i = 0; i < n; i++) {
        rows[to[i]]->real = sin(i);
        out[i] = rows[from[i]]->bits;
    }
}

static void by_subscripts(union word *a, union word *b, const short *to, const short *from, long *out, int n) {
    for (int i = 0; i < n; i++) {
        a[to[i]].real = cos(i);
        out[i] += b[from[i]].bits;
    }
}

static void in_place(union word *a, long *out, int n) {
    for (int i = 0; i < n; i++) { // expect: parallel
        a[i].real = sin(i);
        out[i] += a[i].bits;
    }
}

int main(int argc, char **argv) {
    int n = 20000 * argc;
    union word *words = calloc(n, sizeof *words), **rows = malloc(10 * sizeof *rows);
    short *to = malloc(n * sizeof *to), *from = malloc(n * sizeof *from);
    long *out = malloc(n * sizeof *out), sum = 0;
    for (int i = 0; i < 10; i++) rows[i] = &words[i];
    for (int i = 0; i < n; i++) to[i] = i % 10, from[i] = i * 3 % 10;
    by_rows(rows, to, from, out, n);
    by_subscripts(words, words + argc, to, from, out, n);
    in_place(words, out, n);
    for (int i = 0; i < n; i++) sum += out[i];
    printf("%ld\n", sum);
}
