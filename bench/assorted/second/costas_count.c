// small: 7
// Enumerate Costas arrays (permutations with all displacement vectors distinct)
// of every order up to N by backtracking. OEIS A008404.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAXN 16

int n;
int perm[MAXN];
char used[MAXN];
char seen[MAXN][2*MAXN];     // seen[d][h]: displacement (d, h-n) already taken
long long dots[MAXN][MAXN];  // how many solutions have a dot here
long long nodes, symmetric;

int fits(int col, int row) {
    for (int d = 1; d <= col; d++)
        if (seen[d][row - perm[col-d] + n]) return 0;
    return 1;
}

void mark(int col, int row, char flag) {
    used[row] = flag;
    for (int d = 1; d <= col; d++)
        seen[d][row - perm[col-d] + n] = flag;
}

void record(void) {
    int involution = 1;
    for (int i = 0; i < n; i++) {
        dots[i][perm[i]]++;
        if (perm[perm[i]] != i) involution = 0;
    }
    symmetric += involution;
}

long long solve(int col) {
    if (col == n) {
        record();
        return 1;
    }
    long long found = 0;
    nodes++;
    for (int row = 0; row < n; row++) {
        if (used[row] || !fits(col, row)) continue;
        perm[col] = row;
        mark(col, row, 1);
        found += solve(col + 1);
        mark(col, row, 0);
    }
    return found;
}

int main(int argc, char **argv) {
    int top = 12;
    if (argc > 1) top = atoi(argv[1]);
    if (top < 1 || top > MAXN) {
        printf("order must be 1..%d\n", MAXN);
        return 1;
    }

    double factorial = 1, checksum = 0;
    printf(" n   arrays  symmetric      nodes  density\n");
    for (n = 1; n <= top; n++) {
        memset(dots, 0, sizeof dots);
        nodes = symmetric = 0;
        factorial *= n;
        long long total = solve(0);
        printf("%2d %8lld %10lld %10lld  %.3e\n", n, total, symmetric, nodes, total / factorial);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                checksum += (double)dots[i][j] / (i + j + 1);
    }
    printf("checksum %a\n", checksum);
    return 0;
}
