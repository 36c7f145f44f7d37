/* What the programs in this folder share: data that does not repeat, and a hash of every bit. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int sizes[] = {0, 1, 2, 3, 7, 8, 9, 16, 17, 31, 33, 48, 49, 65, 97, 130, 211};
#define EACH_SIZE(n) for (int at_ = 0, n; at_ < 17 && (n = sizes[at_], 1); at_++)

static unsigned state = 12345;

static __attribute__((noinline, unused)) unsigned draw(void)
{
    state = state * 1664525u + 1013904223u;
    __asm__ volatile("");
    return state >> 8;
}

#define FILL(array, count, value) \
    for (size_t at = 0; at < (size_t)(count); at++) (array)[at] = (value)
#define RANDOM (draw() / 16777216.0 - 0.5)

static __attribute__((noinline, unused)) double *doubles(size_t count)
{
    double *values = malloc((count + 1) * sizeof *values);
    FILL(values, count, RANDOM);
    return values;
}

static __attribute__((noinline, unused)) void show(const char *name, const void *data, size_t bytes)
{
    unsigned long long hash = 14695981039346656037ULL;
    for (const unsigned char *p = data; bytes--; p++)
        hash = (hash ^ *p) * 1099511628211ULL;
    printf("%s %016llx\n", name, hash);
}
