// Recursions in which an address is more than the start of an access.
// stats: goals > 0
#include <stdio.h>

struct link { int choice; const struct link *previous; };

static long chained(struct link own, int n) {
    long sum = 0;
    if (!n) {
        for (const struct link *it = &own; it; it = it->previous) sum = sum * 3 + it->choice;
        return sum;
    }
    for (int c = 0; c < 3; c++) {
        struct link next = {c, &own};
        sum += chained(next, n - 1); // expect: serial, "local variable `own`"
    }
    return sum;
}

static const int *same(const int *p) { return p; }

static long returned(const int *p, int n) {
    if (!n) return *p;
    long sum = 0;
    for (int c = 0; c < 3; c++) {
        int x = *p * 2 + c;
        sum += returned(same(&x), n - 1); // expect: serial, "local variable `x`"
    }
    return sum;
}

static long numbered(long address, int n) {
    if (!n) return *(int *)address;
    int x = *(int *)address * 2 + 1;
    long left = numbered((long)&x, n - 1); // expect: serial, "local variable `x`"
    x++;
    return left + numbered((long)&x, n - 1);
}

static long optional(int n, long *calls) {
    if (calls) ++*calls;
    if (n < 2) return n;
    return optional(n - 1, calls) + optional(n - 2, calls); // expect: parallel
}

static long favourite;

static long recognized(int n, long *calls) {
    ++*calls;
    if (n < 2) return calls == &favourite;
    return recognized(n - 1, calls) + recognized(n - 2, calls); // expect: serial
}

static struct { int *cells; } boxed;
static int *listed[1];

static void through_a_struct(const int *a, int low, int high) {
    if (high - low == 1) boxed.cells[low] = a[low] + 1;
    if (high - low < 2) return;
    through_a_struct(a, low, (low + high) / 2); // expect: parallel
    through_a_struct(a, (low + high) / 2, high);
}

static void through_an_array(const int *a, int low, int high) {
    if (high - low == 1) (*listed)[low] = a[low] + 2;
    if (high - low < 2) return;
    through_an_array(a, low, (low + high) / 2);
    through_an_array(a, (low + high) / 2, high);
}

static struct { int rows; } shape;

static long boxed_length(int *board, int row) {
    if (row == shape.rows) return row ? board[row - 1] : 0;
    long sum = 0;
    for (int c = 0; c < 3; c++) {
        board[row] = c;
        sum += boxed_length(board, row + 1); // expect: parallel
    }
    return sum;
}

static long count;
static void inner(void);
static void outer(void) { inner(); }
static void inner(void) { count++; }

static void declared_first(int n) {
    outer();
    if (n < 2) return;
    declared_first(n - 1); // expect: parallel
    declared_first(n - 2);
}

static int weight(int);

static void weighed(int n) {
    int own = weight(n);
    count += own;
    if (n < 2) return;
    weighed(n - 1); // expect: parallel
    weighed(n - 2);
}

static int weights[32];
static int weight(int n) { return weights[n]; }

static long advised(int n) {
    long sum = 1;
#pragma parac serial
    for (int i = 0; i < n; i++)
        sum += advised(i); // expect: serial, "kept serial"
    return sum;
}

int main(void) {
    static int a[4097], b[4096];
    int one = 1, board[8];
    long calls = 0;
    printf("%ld %ld\n", chained((struct link){1, NULL}, 8), returned(&one, 8));
    printf("%ld %ld\n", numbered((long)&one, 10), recognized(18, &favourite));
    printf("%ld\n", optional(20, NULL));
    printf("%ld\n", optional(20, &calls));
    boxed.cells = listed[0] = a + 1;
    through_a_struct(a, 0, 4096);
    through_an_array(a, 0, 4096);
    boxed.cells = b;
    through_a_struct(a, 0, 4096);
    shape.rows = 8;
    weights[4] = 2;
    declared_first(18);
    weighed(18);
    printf("%d %d %ld %ld\n", a[4096], b[4095], calls, count);
    printf("%ld %ld\n", boxed_length(board, 0), advised(12));
}
