// Functions of the C library that touch only what an iteration gives them.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#define _GNU_SOURCE
#include "../loops/check.h"
#include <ctype.h>
#include <errno.h>

enum { N = 600 };
static double x[N], out[N];
static unsigned seeds[N];
static char words[N][24], text[40 * N], changed[40 * N];
static int counts[N], outcomes = 6;

static void random_numbers(void)
{
    unsigned seed, shared = 7;
    for (int i = 0; i < N; i++) { // expect: parallel
        seed = i;
        for (int k = 0; k < 50; k++)
            counts[i] += rand_r(&seed) % outcomes;
    }
    for (int i = 0; i < N; i++) // expect: parallel
        out[i] = x[i] * rand_r(&seeds[i]);
    for (int i = 0; i < N; i++) { // expect: parallel
        unsigned short own[3] = {1, i, 2 * i};
        for (int k = 0; k < 20; k++)
            out[i] += x[k] * erand48(own);
        counts[i] += nrand48(own) % 9;
    }
    for (int i = 0; i < N; i++) // expect: serial, "`shared`"
        counts[i] += rand_r(&shared) & 3;
    for (int i = 0; i < N; i++) // expect: serial, "whose order C leaves open"
        seeds[i] = shared + 0 * rand_r(&shared) * 0 - shared;
    printf("%u %u\n", seed, shared);
}

static void parts_of_numbers(void)
{
    int exponent;
    double whole, sine, cosine;
    for (int i = 0; i < N; i++) { // expect: parallel
        double mantissa = frexp(x[i] * i, &exponent), fraction = modf(x[i] * 100, &whole);
        sincos(x[i] * 9, &sine, &cosine);
        out[i] += mantissa * exponent + fraction * whole + sine / cosine;
    }
    errno = 0;
    for (int i = 0; i < N; i++) // expect: parallel
        for (double a = 0; a < x[i] * 9; a++)
            out[i] += lgamma(i == 77 ? 0 : a - 3.25 - i % 2);
    printf("%d %a %a %d %d\n", exponent, whole, sine, signgam, errno);
}

static void texts(void)
{
    for (int i = 0; i < 40 * N; i++) // expect forced: parallel
        changed[i] = isalpha(text[i]) ? toupper(text[i]) : isdigit(text[i]) + tolower(text[i] * 3);
    for (int i = 0; i < N; i++) { // expect: parallel
        char own[40], *end;
        int length = snprintf(own, sizeof own, "%.9f and %d", x[i], i);
        double back = strtod(own, &end);
        out[i] += back + length + (end - own) + strlen(own) + (strchr(own, '7') != NULL);
        counts[i] += strtol(words[i], NULL, 16) + (strcmp(words[i], words[N - 1 - i]) < 0);
    }
    for (int i = 0; i < N; i++) { // expect: parallel
        char own[16];
        sprintf(own, "%x", counts[i]);
        counts[i] = atoi(own) + !memcmp(own, words[i], 1);
    }
    for (int i = 1; i < N; i++) // expect: serial, "`words`"
        words[i][0] = '0' + strlen(words[i - 1]) % 8 + words[i - 1][0] % 2;
}

int main(void)
{
    FILL(x, N, RANDOM);
    FILL(seeds, N, draw());
    FILL(text, 40 * N, draw());
    for (int i = 0; i < N; i++)
        snprintf(words[i], sizeof words[i], "%x", draw() >> i % 20);
    random_numbers();
    parts_of_numbers();
    texts();
    show("out", out, sizeof out);
    show("counts", counts, sizeof counts);
    show("changed", changed, sizeof changed);
    show("words", words, sizeof words);
}
