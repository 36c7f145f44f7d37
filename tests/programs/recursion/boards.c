// Searches that set marks on a board, and take them back.
// stats: goals > 0
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define N 8
static int solutions;

static bool is_safe(int board[N][N], int row, int column) {
    for (int c = 0; c < column; c++) {
        int d = column - c;
        if (board[row][c] || (row >= d && board[row - d][c]) || (row + d < N && board[row + d][c]))
            return false;
    }
    return true;
}

static void by_columns(int board[N][N], int column) {
    if (column == N) {
        solutions++;
        return;
    }
    for (int row = 0; row < N; row++)
        if (is_safe(board, row, column)) {
            board[row][column] = 1;
            by_columns(board, column + 1); // expect: parallel
            board[row][column] = 0;
        }
}

static char picture[N][N];

static long by_rows(int row) {
    long sum = 0;
    if (row == 5) {
        for (int at = 0; at < N * N; at++) sum = sum * 3 % 1009 + picture[at / N][at % N];
        return sum;
    }
    for (int c = 0; c < 5; c++) {
        picture[row][c] = 'Q';
        sum += by_rows(row + 1); // expect: parallel
        picture[row][c] = '.';
    }
    return sum;
}

static long flagged(int n, int row, bool *columns, bool *rising, bool *falling) {
    if (row == n) return 1;
    long count = 0;
    for (int c = 0; c < n; c++) {
        if (columns[c] || rising[row + c] || falling[row - c + n]) continue;
        columns[c] = rising[row + c] = falling[row - c + n] = true;
        count += flagged(n, row + 1, columns, rising, falling); // expect: parallel
        columns[c] = rising[row + c] = falling[row - c + n] = false;
    }
    return count;
}

static int grid[N][N];

/* A deeper call clears a mark of its caller. */
static long crossed(int depth) {
    long sum = grid[1][2] + 2 * grid[2][1];
    for (int c = 0; c < 4 && depth < 4; c++) {
        grid[depth][c] = 1;
        sum += crossed(depth + 1); // expect: serial
        grid[depth][c] = 0;
        grid[c][depth] = 1;
        sum += crossed(depth + 1);
        grid[c][depth] = 0;
    }
    return sum;
}

static long level(int depth, int left) {
    long sum = grid[depth][0];
    for (int c = 0; c < 3 && left; c++) {
        grid[depth][c] = 1;
        sum += level(depth, left - 1); // expect: serial
        grid[depth][c] = 0;
    }
    return sum;
}

int main(void) {
    int board[N][N] = {{0}};
    bool columns[N] = {0}, rising[2 * N] = {0}, falling[2 * N] = {0};
    by_columns(board, 0);
    board[2][3] = board[5][1] = 1; /* The guard fails until the search has cleared these. */
    by_columns(board, 0);
    printf("%d %d %ld\n", solutions, board[2][3], by_rows(0));
    memset(picture, '.', sizeof picture);
    printf("%ld %ld\n", by_rows(0), flagged(N, 0, columns, rising, falling));
    printf("%ld\n", flagged(N, 0, columns, rising, rising));
    printf("%ld\n", crossed(0));
    printf("%ld\n", level(1, 7));
}
