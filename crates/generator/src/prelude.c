#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state, hash;

static int noise(void)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 44;
}

/* A double holds every element and counter exactly. All NaNs count as one. */
void mix(double value)
{
    uint64_t bits = 1;
    if (value == value)
        memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
}

#define ELEMENT(type, value)                                                  \
    void fill_##type(void *block, size_t count)                               \
    {                                                                         \
        for (type *next = block; count--;)                                    \
            *next++ = value;                                                  \
    }                                                                         \
    void mix_##type(const void *block, size_t count)                          \
    {                                                                         \
        for (const type *next = block; count--;)                              \
            mix(*next++);                                                     \
    }                                                                         \
    /* The rows are out of order in memory. */                                \
    type **rows_##type(type *block, size_t rows, size_t columns)              \
    {                                                                         \
        type **table = malloc(rows * sizeof *table);                          \
        for (size_t i = 0; i < rows; i++)                                     \
            table[i] = block + (i + rows / 3) % rows * columns;               \
        return table;                                                         \
    }

ELEMENT(double, noise() / 1048573.0 - 0.5)
ELEMENT(float, noise() / 1048573.0 - 0.5)
ELEMENT(unsigned, noise())
ELEMENT(int, noise() % 17 - 8)

void run(const char *name, void (*call)(long, long, long, long), long n, long m, long p, long steps)
{
    state = hash = 1;
    call(n, m, p, steps);
    printf("%s(%ld, %ld, %ld, %ld) %016llx\n", name, n, m, p, steps, (unsigned long long)hash);
    fflush(stdout);
}
