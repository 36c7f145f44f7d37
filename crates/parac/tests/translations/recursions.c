// Recursions whose calls a translation can spawn, and some that it must leave.
#include <stdio.h>
#include <stdlib.h>

typedef struct node { double weight; struct node *left, *right; } Node;
typedef struct { double least, most; } Range;

static Node nodes[4095];

static long fibonacci(int n)
{
    if (n >= 2) return fibonacci(n - 1) + fibonacci(n - 2); // spawned
    return n;
}

static Range range(const Node *t)
{
    Range own = { t->weight, t->weight };
    if (!t->left)
        return own;
    Range left = range(t->left); // spawned
    Range right = range(t->right);
    own.least = left.least < right.least ? left.least : right.least;
    own.most = left.most + 0.5 * right.most;
    return own;
}

static void halve(double *a, int lo, int hi)
{
    if (hi - lo < 2) {
        if (lo < hi) a[lo] += lo;
        return;
    }
    int mid = lo + (hi - lo) / 2;
    halve(a, lo, mid); // spawned
    halve(a, mid, hi);
    a[lo] = 0.5 * a[lo] + a[mid];
}

static void spread(double *a, int lo, int hi)
{
    if (hi - lo >= 2) {
        int mid = lo + (hi - lo) / 3 + 1;
        a[lo] += a[hi - 1];
        a[hi - 1] -= 0.25 * a[lo];
        spread(a, lo, mid - 1); // spawned
        spread(a, mid, hi);
    }
}

// More calls in one loop than it keeps goals.
static long paths(int depth, int from)
{
    long count = 1;
    for (int step = 0; depth > 0 && step < 40; step++)
        count += paths(depth - 1, from + step); // spawned
    return count + from % 3;
}

static int is_free(const int *rooks, int row, int column)
{
    for (int r = 0; r < row; r++)
        if (rooks[r] == column) return 0;
    return 1;
}

// Its caller prints the board.
static long place(int *rooks, int row, int n)
{
    if (row == n) return 1;
    long count = 0;
    for (int column = 0; column < n; column++)
        if (is_free(rooks, row, column)) {
            rooks[row] = column;
            count += place(rooks, row + 1, n);
        }
    return count;
}

int main(void)
{
    static double a[5000];
    int rooks[8] = { 0 };
    for (int i = 0; i < 4095; i++) {
        nodes[i].weight = i * 37 % 101 / 7.0;
        nodes[i].left = i < 2047 ? nodes + 2 * i + 1 : NULL;
        nodes[i].right = i < 2047 ? nodes + 2 * i + 2 : NULL;
    }
    double *b = calloc(5000, sizeof *b), sum = 0;
    Range all = range(nodes);
    printf("%ld %a %a %ld\n", fibonacci(20), all.least, all.most, paths(3, 0));
    halve(b, 0, 5000);
    spread(b, 0, 5000);
    for (int i = 0; i < 5000; i++)
        sum = 0.999 * sum + (a[i] = b[i]);
    long ways = place(rooks, 0, 7);
    printf("%a %ld %d %d\n", sum, ways, rooks[0], rooks[6]);
    return 0;
}
