// Counts the solutions of SIZE-Queens. Goals are fine, as in KL1: one for each square that is tried.

struct board {
    int rows;
    signed char column[SIZE];
};

static struct board with_queen(struct board board, int column) {
    board.column[board.rows++] = column;
    return board;
}

static int is_safe(const struct board *board, int column) {
    for (int row = 0; row < board->rows; row++) {
        int across = column - board->column[row], down = board->rows - row;
        if (across == 0 || across == down || across == -down) return 0;
    }
    return 1;
}

static long try_square(struct board board, int column);

static long solutions(struct board board) {
    if (board.rows == SIZE) return 1;
    long found[SIZE], total = 0;
    for (int column = 0; column < SIZE; column++) {
        spawn found[column] = try_square(board, column);
    }
    join;
    for (int column = 0; column < SIZE; column++) total += found[column];
    return total;
}

static long try_square(struct board board, int column) {
    return is_safe(&board, column) ? solutions(with_queen(board, column)) : 0;
}
