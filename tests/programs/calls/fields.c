// Buffers that are swapped behind a pointer. The guard fails for one struct passed twice.
// stats: guards_passed >= 4, guards_failed >= 1
#include <stdio.h>
#include <stdlib.h>

struct grid { int n; double *u, *next; };

static void step(struct grid *g)
{
    int n = g->n;
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            g->next[i * n + j] = 0.3 * (g->u[(i - 1) * n + j] + g->u[(i + 1) * n + j] + g->u[i * n + j - 1]);
    double *old = g->u;
    g->u = g->next;
    g->next = old;
}

static void run(struct grid *g, int steps)
{
    for (int t = 0; t < steps; t++) // expect forced: parallel
        step(g);
}

static void between(struct grid *a, struct grid *b, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect forced: parallel
        for (int i = 1; i < n; i++)
            b->u[i] = 0.5 * (a->u[i - 1] + a->u[i]) + 1;
        double *old = a->u;
        a->u = b->u;
        b->u = old;
    }
}

int main(void)
{
    enum { N = 70 };
    double *first = malloc(N * N * sizeof *first);
    struct grid g = { N, first, calloc(N * N, sizeof(double)) };
    struct grid h = { N, calloc(N * N, sizeof(double)), NULL };
    for (int k = 0; k < N * N; k++)
        g.u[k] = k * 7 % 31;
    run(&g, 7);
    printf("%d\n", g.u == first);
    run(&g, 4);
    run(NULL, 0);
    between(&g, &h, N * N, 5);
    between(&g, &g, N * N, 3);
    double total = 0;
    for (int k = 0; k < N * N; k++)
        total = total * 0.999 + g.u[k] - 2 * g.next[k] + 3 * h.u[k];
    printf("%a %d\n", total, g.next == first);
    return 0;
}
