#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The counter is volatile so that parac leaves these loops alone, and its statistics count the
   nests only. */
#define EACH(count) for (volatile long at = 0; at < (count); at++)
#define MIX(array, count) EACH(count) mix((array)[at])
/* The rows are out of order in memory. */
#define POINT(table, block, rows, length) \
    EACH(rows) table[at] = block + (at + (rows) / 3) % (rows) * (length)

static uint64_t noise_state, hash;
static unsigned counted_calls;
static double list[1 << 20];

static int noise(void)
{
    noise_state = noise_state * 6364136223846793005u + 1442695040888963407u;
    return noise_state >> 44;
}

/* All NaNs count as one. */
static void mix_double(double value)
{
    uint64_t bits = 1;
    if (value == value)
        memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ bits) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
}

/* A long double holds every element and counter exactly. */
__attribute__((noinline)) void mix(long double value)
{
    mix_double(value);
    mix_double(value - (double)value);
}

enum order { SHUFFLED, ONEREPEAT, SORTED, ANY, STARTS };

void fill_indexes(int *indexes, enum order order, long length, long range)
{
    EACH(length) {
        long other = noise() % (at + 1);
        if (order == ANY)
            indexes[at] = noise() % range;
        else if (order == SORTED || order == STARTS)
            indexes[at] = (at * range + noise() % (range + !range)) / length;
        else {
            indexes[at] = other < at ? indexes[other] : 0;
            indexes[other] = at;
        }
    }
    indexes[length] = range;
    if (order == ONEREPEAT && length > 0)
        indexes[length - 1] = indexes[noise() % length];
}

void run(const char *wanted, const char *name, void (*call)(long, long, long, long),
         long n, long m, long p, long steps)
{
    if (wanted && strcmp(wanted, name))
        return;
    noise_state = hash = counted_calls = 1;
    call(n, m, p, steps);
    mix(counted_calls);
    printf("%s(%ld, %ld, %ld, %ld) %016llx\n", name, n, m, p, steps, (unsigned long long)hash);
    fflush(stdout);
}
