// Lanes that each walk along their own row of keys load them in squares, and then use them as subscripts.
// stats: guards_passed >= 3, guards_failed == 0
#include <stdio.h>

enum { ROWS = 67, KEYS = 45, KINDS = 16 };

int keys[ROWS][KEYS], counts[KINDS];
unsigned char codes[ROWS][KEYS];
double weights[KINDS], sums[ROWS], spread[ROWS][KINDS];

__attribute__((noinline)) static void look_up(int n)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel, vector
        double sum = 0;
        for (int j = 0; j < KEYS; j++)
            sum += weights[keys[i][j]] * weights[codes[i][j]];
        sums[i] = sum;
    }
}

__attribute__((noinline)) static void count(int n)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel
        for (int kind = 0; kind < KINDS; kind++)
            counts[kind] = 0;
        for (int j = 0; j < KEYS; j++)
            counts[keys[i][j]]++;
        sums[i] += counts[i % KINDS];
    }
}

__attribute__((noinline)) static void scatter(int n)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        for (int j = 0; j < KEYS; j++)
            spread[i][keys[i][j]] += 1.0 / (j + 1);
}

int main(void)
{
    for (int i = 0; i < ROWS * KEYS; i++) {
        keys[i / KEYS][i % KEYS] = i * i / 7 % KINDS;
        codes[i / KEYS][i % KEYS] = i * 5 % KINDS;
        weights[i % KINDS] = 1 + i % KINDS / 3.0;
    }
    look_up(ROWS);
    count(ROWS);
    scatter(ROWS);
    for (int i = 0; i < ROWS; i++)
        printf("%a %a\n", sums[i], spread[i][i % KINDS]);
    return 0;
}
