// The later statements are the longer ones, and never end on what the first one rejects.
#include <stdio.h>
#include <stdlib.h>

static long walk(long x, long n)
{
    for (long i = 0; i < n; i++) {
        x = (x * 7) % 1000003;
        while (x % 2 == 0)
            x /= 2;
    }
    return x;
}

static long checked_walk(long from, long n)
{
    if (from < 1) {
        fprintf(stderr, "%ld is no start\n", from);
        exit(3);
    }
    return walk(from, n);
}

int main(int argc, char **argv)
{
    long from = argc - 1;
    (void)argv;
    long a = checked_walk(from, 400000); // expect: parallel
    long b = walk(2 * from, 2000000); // expect: parallel
    long c = walk(3 * from, 2000000); // expect: parallel
    printf("%ld %ld %ld\n", a, b, c);
    return 0;
}
