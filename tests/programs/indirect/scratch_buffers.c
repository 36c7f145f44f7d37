// Buffers from outside a loop, with subscripts that depend on the data, become each thread's own.
// They end as the serial loop leaves them, also where some iterations read what others wrote.
// stats: guards_failed == 0, guards_passed >= 7, jobs >= 7
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 300, LONGEST = 40 };

static int start[N + 1], adjacent[3 * N], table[LONGEST + 1][LONGEST + 1], length[N];
static char words[N][LONGEST];

static double closeness(int n, int source, int *distance, int *queue)
{
    int head = 0, tail = 0, sum = 0;
    memset(distance, -1, n * sizeof *distance);
    queue[tail++] = source, distance[source] = 0;
    while (head < tail) {
        int u = queue[head++];
        sum += distance[u];
        for (int e = start[u]; e < start[u + 1]; e++)
            if (distance[adjacent[e]] < 0)
                distance[adjacent[e]] = distance[u] + 1, queue[tail++] = adjacent[e];
    }
    return tail / (sum + 1.0);
}

// It fills a corner of the table, and leaves gaps between the rows.
static int edits(int a, int b)
{
    for (int i = 0; i <= length[a]; i++)
        table[i][0] = i;
    for (int j = 0; j <= length[b]; j++)
        table[0][j] = j;
    for (int i = 1; i <= length[a]; i++)
        for (int j = 1; j <= length[b]; j++) {
            int best = table[i - 1][j - 1] + (words[a][i - 1] != words[b][j - 1]);
            best = table[i - 1][j] < best ? table[i - 1][j] + 1 : best;
            table[i][j] = table[i][j - 1] < best ? table[i][j - 1] + 1 : best;
        }
    return table[length[a]][length[b]];
}

struct piece {
    double from, to;
    short depth;
};

static void integrate(int n, struct piece *stack, double *area)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int top = 0;
        double sum = 0;
        stack[top].from = 0, stack[top].to = 1 + i % 9, stack[top++].depth = 0;
        while (top > 0) {
            top--;
            double from = stack[top].from, to = stack[top].to, middle = (from + to) / 2;
            int depth = stack[top].depth;
            if (depth > 8 || fabs(sin(from) + sin(to) - 2 * sin(middle)) < 1e-3) {
                sum += sin(middle) * (to - from);
                continue;
            }
            stack[top].from = from, stack[top].to = middle, stack[top++].depth = depth + 1;
            stack[top].from = middle, stack[top].to = to, stack[top++].depth = depth + 1;
        }
        area[i] = sum;
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void medians(int n, const double *x, double *kept)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int count = 0;
        for (int j = 0; j < n; j++)
            if (sin(i * j) >= 0)
                kept[count++] = x[j] + cos(j);
        qsort(kept, count, sizeof *kept, by_value);
        printf("%d %a\n", i, kept[count / 2]);
    }
}

// Every `period` iterations, one reads beyond what it has written.
static void leaks(int n, int period, const double *x, double *list, double *y)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int count = 0;
        y[i] += 1;
        for (int j = 0; j < n; j++)
            if (cos(i + j * j) > 0.5)
                list[count++] = x[j] + i;
        y[i] += list[i % period ? count / 2 : count + 1];
    }
}

// The grid is no buffer, although each round starts with a store to it.
static void relax(int n, double *grid, double *next)
{
    for (int round = 0; round < 9; round++) { // expect: not parallel
        grid[0] = round;
        for (int i = 0; i < n; i++) // expect: parallel
            next[i] = sin(grid[adjacent[i]]);
        for (int i = 0; i < n; i++)
            grid[i] = grid[i] / 2 + next[i];
    }
}

static void show(const void *memory, size_t bytes)
{
    unsigned long hash = 0;
    for (size_t at = 0; at < bytes; at++)
        hash = hash * 31 + ((const unsigned char *)memory)[at];
    printf("%lx\n", hash);
    fflush(stdout);
}

int main(void)
{
    int *distance = calloc(N, sizeof *distance), *queue = calloc(N, sizeof *queue), edited = 0;
    double *x = malloc(N * sizeof *x), *y = calloc(N, sizeof *y), *list = calloc(N + 2, sizeof *list);
    struct piece *stack = calloc(20, sizeof *stack);
    double total = 0;
    for (int i = 0; i < N; i++) {
        start[i + 1] = start[i] + rand() % 4, length[i] = rand() % LONGEST;
        for (int e = start[i]; e < start[i + 1]; e++)
            adjacent[e] = rand() % N;
        for (int k = 0; k < LONGEST; k++)
            words[i][k] = rand() % 3;
    }

    for (int source = 0; source < N; source++) // expect: parallel
        total += closeness(N, source, distance, queue);
    for (int a = 1; a < N; a++) // expect: parallel
        edited += edits(a, a - 1);
    printf("%a %d\n", total, edited);
    integrate(N, stack, x);
    medians(0, x, list);
    medians(N, x, list);
    leaks(N, 7, x, list, y);
    leaks(N, N, x, list, y);
    relax(N, y, x);
    show(distance, N * sizeof *distance);
    show(queue, N * sizeof *queue);
    show(table, sizeof table);
    show(stack, 20 * sizeof *stack);
    show(list, N * sizeof *list);
    show(y, N * sizeof *y);
    return 0;
}
