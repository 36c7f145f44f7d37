// Recursions that only read, count, or keep a board.
// stats: goals > 0
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct tree { struct tree *left, *right; double weight; };
struct point { double x, y; };

static struct tree *grow(int size, unsigned seed) {
    if (!size) return NULL;
    struct tree *t = malloc(sizeof *t);
    int left = seed % size;
    t->weight = 1.0 / (1 + seed % 1000) - 0.0011;
    t->left = grow(left, seed * 1103515245u + 12345); // expect: serial
    t->right = grow(size - left - 1, seed * 69069u + 1);
    return t;
}

static int larger(int a, int b) { return a > b ? a : b; }

static int height(const struct tree *t) {
    return t ? 1 + larger(height(t->left), height(t->right)) : 0; // expect: parallel
}

static double roots(const struct tree *t, struct point p) {
    if (!t) return p.y;
    double own = t->weight < 0 ? fmin(1, sqrt(t->weight)) : t->weight * p.x;
    return roots(t->left, p) / 3 + own + roots(t->right, p); // expect: parallel
}

static void count_heavy(const struct tree *t, long *count) {
    if (!t) return;
    if (t->weight > 0.01) ++*count;
    count_heavy(t->left, count); // expect: parallel
    count_heavy(t->right, count);
}

static int best_score(unsigned state, int depth) {
    if (depth == 0) return state % 1001;
    int best = -10000;
    for (int move = 0; move < 5; move++) {
        int score = -best_score(state * 40503u + move, depth - 1); // expect: parallel
        if (score > best) best = score;
    }
    return best;
}

#define N 9
int board[N], solutions;

static int attacks(int row) {
    for (int r = 0; r < row; r++)
        if (board[r] == board[row] || abs(board[r] - board[row]) == row - r) return 1;
    return 0;
}

static void place(int row) {
    if (row == N) {
        solutions++;
        return;
    }
    for (int column = 0; column < N; column++) {
        board[row] = column;
        if (!attacks(row)) place(row + 1); // expect: parallel
    }
}

static char columns[N], rising[2 * N], falling[2 * N];

static long mark(int row) {
    if (row == N) return 1;
    long count = 0;
    for (int c = 0; c < N; c++) {
        if (columns[c] || rising[row + c] || falling[row - c + N]) continue;
        columns[c] = rising[row + c] = falling[row - c + N] = 1;
        count += mark(row + 1); // expect: parallel
        columns[c] = rising[row + c] = falling[row - c + N] = 0;
    }
    return count;
}

int main(void) {
    struct tree *tree = grow(30000, 12345);
    long heavy = 5;
    count_heavy(tree, &heavy);
    errno = 0;
    double sum = roots(tree, (struct point){1.1, 0.3});
    printf("%a %d\n", sum, errno);
    printf("%d %ld %d %ld\n", height(tree), heavy, best_score(1, 7), mark(0));
    place(0);
    printf("%d\n", solutions);
    for (int r = 0; r < N; r++) printf("%d ", board[r]);
}
