// Additions to places that may collide are computed in parallel, and applied in their order.
// stats: guards_failed == 0, guards_passed >= 7, jobs >= 7
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 700, CELLS = 20, MOST = 60, NODES = 4 };

typedef struct {
    double x, y, fx, fy;
    int next;
} Particle;

static void linked_cells(int n, Particle *p, const int *head, double *energy, long *tests)
{
    double sum = 0, d[2] = { 0, 0 };
    long count = 0;
    for (int i = 0; i < n; i++) // expect: parallel
        for (int c = (int)p[i].x - 1; c <= (int)p[i].x + 1; c++)
            for (int j = head[(c + CELLS) % CELLS]; j >= 0; j = p[j].next) {
                if (j <= i)
                    continue;
                count++;
                d[0] = p[i].x - p[j].x;
                d[1] = p[i].y - p[j].y;
                double r2 = d[0] * d[0] + d[1] * d[1];
                if (r2 > 1)
                    continue;
                double f = exp(-r2) / (r2 + 0.1);
                sum += f * r2;
                p[i].fx += f * d[0], p[i].fy += f * d[1];
                p[j].fx -= f * d[0], p[j].fy -= f * d[1];
            }
    *energy = sum + d[0] - d[1];
    *tests = count;
}

// The count of pairs is state that only the appends need.
static int list_neighbours(int n, const Particle *p, int *start, int *other)
{
    int pairs = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        start[i] = pairs;
        for (int j = i + 1; j < n; j++)
            if (hypot(p[i].x - p[j].x, p[i].y - p[j].y) < 0.8)
                other[pairs++] = j;
    }
    return start[n] = pairs;
}

// The arrays that are added to may be the same. Some roots set errno.
static void listed_pairs(int n, const Particle *p, const int *start, const int *other, double *a, double *b)
{
    for (int i = n % 2; i < n; i += 2) // expect: parallel
        for (int k = start[i]; k < start[i + 1]; k++) {
            int j = other[k];
            double f = cos(p[i].x * p[j].y), root = sqrt(f + 0.99);
            a[i] = a[i] * 0.5 + f;
            if (root == root)
                b[j] -= root;
        }
}

static void assemble(int elements, const int (*nodes)[NODES], const Particle *p, double **matrix)
{
    for (int e = 0; e < elements; e++) { // expect: parallel
        double local[NODES][NODES] = { { 0 } };
        for (int q = 0; q < 12; q++)
            for (int a = 0; a < NODES; a++)
                for (int b = 0; b < NODES; b++)
                    local[a][b] += sin(q + p[nodes[e][a]].x) / (1 + p[nodes[e][b]].y);
        for (int a = 0; a < NODES; a++)
            for (int b = 0; b < NODES; b++)
                matrix[nodes[e][a]][nodes[e][b]] += local[a][b];
    }
}

// An iteration that stops half way must not have moved its particle.
static void trace(int n, const int *steps, double *position, double *grid)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        position[i] += 0.25;
        for (int step = 0; step < steps[i]; step++) {
            int cell = MOST * fabs(sin(i + step * 0.1));
            grid[cell] += cos(step) * i;
        }
    }
}

static void show(int n, const double *values)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum = sum * 0.999 + values[i];
    printf("%a\n", sum);
    fflush(stdout);
}

int main(void)
{
    Particle *p = calloc(N, sizeof *p);
    int *start = malloc((N + 1) * sizeof *start), *other = malloc(N * N * sizeof *other);
    int head[CELLS], (*nodes)[NODES] = malloc(N * sizeof *nodes);
    double *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b), *matrix[MOST], energy;
    long tests;
    for (int c = 0; c < CELLS; c++)
        head[c] = -1;
    for (int i = 0; i < N; i++) {
        p[i].x = CELLS * drand48(), p[i].y = 5 * drand48();
        p[i].next = head[(int)p[i].x], head[(int)p[i].x] = i;
        for (int k = 0; k < NODES; k++)
            nodes[i][k] = lrand48() % MOST;
    }
    for (int i = 0; i < MOST; i++)
        matrix[i] = i == 9 ? matrix[3] : calloc(MOST, sizeof **matrix);

    for (int n = 0; n <= N; n += N) {
        linked_cells(n, p, head, &energy, &tests);
        printf("%a %ld %d\n", energy, tests, list_neighbours(n, p, start, other));
    }
    for (int i = 0; i < N; i++)
        a[i] = p[i].fx - 3 * p[i].fy;
    errno = 0;
    listed_pairs(N, p, start, other, a, b);
    printf("%d\n", errno);
    listed_pairs(N - 1, p, start, other, a, a + 1);
    for (int i = 0; i < N; i++)
        start[i] = i % 50 == 7 ? 900 : 9;
    trace(N, start, a, b);
    assemble(N, nodes, p, matrix);
    show(N, a);
    show(N, b);
    for (int i = 0; i < MOST; i++)
        show(MOST, matrix[i]);
    return 0;
}
