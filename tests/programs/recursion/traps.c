// Recursions whose calls must keep their order.
#include <stdio.h>

static void overlapping(unsigned *a, int low, int high) {
    if (high - low < 3) {
        for (int i = low; i < high; i++) a[i] = a[i] * 3 + low;
        return;
    }
    int middle = (low + high) / 2;
    overlapping(a, low, middle + 1); // expect: serial, "may overlap"
    overlapping(a, middle, high);
}

static void peeking(unsigned *a, int low, int high) {
    if (high - low == 1) a[low] += a[high];
    if (high - low < 2) return;
    peeking(a, low, (low + high) / 2); // expect: serial
    peeking(a, (low + high) / 2, high);
}

struct node { struct node *left, *right; unsigned visits; };

static void visit(struct node *it, unsigned path) {
    if (!it) return;
    it->visits = it->visits * 5 + path;
    visit(it->left, 2 * path); // expect: serial
    visit(it->right, 2 * path + 1);
}

static unsigned sum_into(const struct node *it, unsigned *total) {
    if (!it) return 0;
    *total += it->visits & 7;
    unsigned left = sum_into(it->left, total); // expect: serial, "may overlap"
    return left + sum_into(it->right, total);
}

static long beyond(int *board, int row, int n) {
    if (row == n) return 1;
    long count = board[row + 1];
    for (int c = 0; c < 3; c++) {
        board[row] = c + row;
        count += beyond(board, row + 1, n); // expect: serial
    }
    return count;
}

static long stale(int *board, int row, int n) {
    if (row == n) return board[row - 1];
    long count = 0;
    for (int c = 0; c < 3; c++) {
        if (c) board[row] = c;
        count += stale(board, row + 1, n); // expect: serial
    }
    return count;
}

static int seen[16];

static long unrestored(int depth) {
    if (!depth) return seen[3];
    long count = 0;
    for (int c = 0; c < 4; c++) {
        seen[c] = 1;
        count += unrestored(depth - 1); // expect: serial
        seen[c] = 0;
    }
    return count;
}

static void hanoi(int n, int from, int to) {
    if (!n) return;
    hanoi(n - 1, from, 3 - from - to); // expect: serial, "`printf`"
    printf("%d%d ", from, to);
    hanoi(n - 1, 3 - from - to, to);
}

static long memo[60], calls;

static long remembered(int n) {
    if (n < 2) return n;
    if (memo[n]) return memo[n];
    long a = remembered(n - 1); // expect: serial, "memo table"
    long b = remembered(n - 2);
    return memo[n] = a + b;
}

static long numbered(int n) {
    calls++;
    if (n < 2) return calls;
    long a = numbered(n - 1); // expect: serial, "`calls`"
    return a ^ numbered(n - 2);
}

static int pruned(int n, int bound) {
    if (n < 2) return n + bound % 7 + 1;
    int first = pruned(n - 1, bound); // expect: serial, "result"
    return first + pruned(n - 2, first) % 100;
}

static int quotient(int n) {
    if (n < 2) return 3;
    return 1 + quotient(n - 1) * 7 / quotient(n - 2); // expect: serial, "result"
}

static int halving(int n) {
    if (n < 2) return 0;
    if (n % 2) return halving(n - 1); // expect: serial, "at most one"
    return 1 + halving(n / 2);
}

int main(void) {
    static unsigned a[5001];
    struct node graph[14] = {{0}};
    int board[12] = {0};
    overlapping(a, 0, 5000);
    peeking(a, 0, 5000);
    for (int i = 1; i < 14; i++) graph[i].left = graph[i].right = &graph[i - 1];
    visit(&graph[13], 1);
    sum_into(&graph[13], &graph[0].visits);
    printf("%u %u %ld\n", a[2500] ^ a[1249], graph[0].visits, beyond(board, 0, 9));
    printf("%ld\n", stale(board, 0, 9));
    hanoi(4, 0, 2);
    printf("%ld %ld %ld\n", unrestored(6), remembered(50), numbered(20));
    printf("%d %d %d\n", pruned(20, 1), quotient(15), halving(1000));
}
