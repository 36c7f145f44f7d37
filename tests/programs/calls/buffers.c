// A buffer that each iteration allocates and frees is its own. One too large runs the original.
// stats: guards_passed >= 4, guards_failed >= 1
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };
static double out[N];
static double *kept[N];

static double ramp(int i, int m)
{
    double *up = malloc(m * sizeof *up);
    int *seen = calloc(m + 1, sizeof *seen);
    if (!up || seen == NULL)
        return -1;
    for (int j = 0; j < m; j++)
        up[j] = i * 0.5 + j, seen[j * i % 7]++;
    double value = up[i % m] + seen[i % 7];
    free(seen);
    free(up);
    return value;
}

static void by_callee(int m)
{
    for (int i = 0; i < N; i++) // expect forced: parallel
        out[i] += ramp(i, m);
}

int main(int argc, char **argv)
{
    int m = 40 + argc;
    by_callee(m);
    by_callee(1000 * m);
    double *row;
    for (int i = 0; i < N; i++) { // expect forced: parallel
        row = malloc(sizeof(double) * m);
        if (row == NULL)
            exit(1);
        for (int j = 0; j < m; j++)
            row[j] = j ? row[j - 1] * 0.5 + i : 1;
        out[i] += row[i % m];
        free(row);
    }
    for (int i = 0; i < N; i++) { // expect forced: parallel
        float part[i + 1];
        for (int j = 0; j <= i; j++)
            part[j] = j * 3 % 11;
        out[i] += part[i / 2] + sizeof part;
    }
    for (int i = 0; i < N; i++) { // expect forced: serial
        double *cell = malloc(sizeof *cell);
        *cell = i;
        kept[i] = cell;
        if (i % 2)
            continue;
        free(cell);
    }
    for (int i = 0; i < N; i++) { // expect forced: parallel
        double pair[m][2];
        for (int j = 0; j < m; j++)
            pair[j][0] = i, pair[j][1] = j;
        out[i] += pair[i % m][i & 1];
    }
    double total = *kept[1] + *kept[3];
    for (int i = 0; i < N; i++)
        total = total * 0.99 + out[i];
    printf("%a\n", total);
    return 0;
}
