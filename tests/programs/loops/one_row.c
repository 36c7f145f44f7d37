// Rows that are updated in place, from elements that the loop has not reached yet.
// small: 1001
// stats: jobs > 20
#include <stdio.h>
#include <stdlib.h>

static void take(int room, long *best, int weight, int value)
{
    for (int j = room; j >= weight; j--) // expect: parallel, vector
        if (best[j - weight] + value > best[j])
            best[j] = best[j - weight] + value;
}

static void count(int room, unsigned *ways, int weight)
{
    for (int j = room; j >= weight; j--) // expect: parallel, vector
        ways[j] += ways[j - weight];
}

static void roll_back(int n, double *price, double up)
{
    for (int j = 0; j < n; j++) // expect: parallel, vector
        price[j] = up * price[j + 1] + (1 - up) * price[j];
}

static void repeat(int room, unsigned *ways, int weight)
{
    for (int j = weight; j <= room; j++) // expect: not parallel
        ways[j] += ways[j - weight];
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 300000;
    long *best = calloc(n + 1, sizeof *best);
    unsigned *ways = calloc(n + 1, sizeof *ways);
    double *price = malloc((n + 1) * sizeof *price), sum = 0;
    ways[0] = 1;
    for (int j = 0; j <= n; j++)
        price[j] = j % 17;
    for (int i = 0; i < 40; i++) {
        int weight = i % 8 ? i * i % 61 : i * (n / 30);
        take(n, best, weight, weight + i * 7 % 5);
        count(n, ways, weight);
        repeat(n, ways, i + 1);
        roll_back(n - i, price, 0.4);
        printf("%ld %u\n", best[n - i], ways[n / 2]);
    }
    for (int j = 0; j <= n; j++)
        sum = sum * 0.9999 + price[j] + best[j] + ways[j] % 1000;
    printf("%a\n", sum);
    return 0;
}
