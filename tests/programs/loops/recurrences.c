// Tables whose points need their neighbours both ways run in lanes that lag behind each other.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "check.h"

enum { WIDE = 230, NARROW = 19 };
static double wide[WIDE][WIDE];
static float narrow[WIDE][NARROW];

void nine_points(int steps, int n)
{
    for (int t = 0; t < steps; t++) // expect: parallel, vector
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                wide[i][j] = (wide[i - 1][j - 1] + wide[i - 1][j] + wide[i - 1][j + 1] + wide[i][j - 1]
                    + wide[i][j + 1] + wide[i + 1][j - 1] + wide[i + 1][j + 1]) / 7.1;
}

void short_rows(int n)
{
    for (int i = 2; i < n; i++) // expect forced: vector
        for (int j = 1; j < NARROW; j++)
            narrow[i][j] += 0.4f * narrow[i - 2][j] - 0.3f * narrow[i][j - 1];
}

void relax(int n, double **u)
{
    double worst = 0;
    for (int i = 2; i < n - 1; i++) // expect: parallel, vector
        for (int j = 1; j < n - 1; j++) {
            double change = 0.25 * (u[i - 2][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) - u[i][j];
            u[i][j] += 1.3 * change;
            worst = fabs(change) > worst ? fabs(change) : worst;
        }
    printf("%a\n", worst);
}

void common_subsequence(int n, int m, int *table, const char *a, const char *b)
{
    for (int i = 1; i < n; i++) // expect: parallel, vector
        for (int j = 1; j < m; j++) {
            int up = table[(i - 1) * m + j], left = table[i * m + j - 1];
            table[i * m + j] = a[i] == b[j] ? table[(i - 1) * m + j - 1] + 1 : up > left ? up : left;
        }
}

void intervals(int n, int *cost, const char *weight)
{
    for (int i = n - 1; i >= 0; i--) // expect: parallel, "register tiles"
        for (int j = i + 1; j < n; j++) {
            cost[i * n + j] = 1 << 28;
            for (int k = i; k < j; k++) {
                int total = cost[i * n + k] + cost[(k + 1) * n + j] + ((weight[i] + k) ^ weight[j]);
                if (total < cost[i * n + j])
                    cost[i * n + j] = total;
            }
        }
}

void knapsack(int capacity, int *best, int weight, int value)
{
    for (int w = capacity; w >= weight; w--) // expect forced: vector, parallel
        if (best[w - weight] + value > best[w])
            best[w] = best[w - weight] + value;
}

int main(void)
{
    EACH_SIZE(n) {
        FILL(&wide[0][0], WIDE * WIDE, RANDOM);
        nine_points(n % 5, n);
        show("wide", wide, sizeof wide);
        FILL(&narrow[0][0], WIDE * NARROW, RANDOM);
        short_rows(n);
        show("narrow", narrow, sizeof narrow);

        double *cells = doubles(n * n), *rows[WIDE];
        for (int i = 0; i < n; i++)
            rows[i] = cells + (n - 1 - i) * n;
        relax(n, rows);
        show("relaxed", cells, n * n * sizeof *cells);

        int *table = calloc(n * (n + 70) + 1, sizeof *table);
        char *letters = malloc(2 * n + 70);
        FILL(letters, 2 * n + 70, "ACGT"[draw() % 4]);
        common_subsequence(n, n + 70, table, letters, letters + n);
        show("table", table, n * (n + 70) * sizeof *table);
        intervals(n, table, letters);
        show("intervals", table, n * n * sizeof *table);
        for (int item = 0; item < 9; item++)
            knapsack(n * n, table, item * item, draw() % 50);
        show("knapsack", table, n * n * sizeof *table);
    }
}
