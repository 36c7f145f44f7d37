// Recursions whose text is awkward to copy.
// stats: goals > 0
#include <stdio.h>

static long count;
struct count { int left; };
static void bump(void) { count++; }

static long bracketed(int n) {
    count++;
    return n < 2 ? n : (bracketed)(n - 1) + bracketed(n - 2); // expect: serial, "plainly"
}

static long with_bracketed_callee(int n) {
    (bump)();
    if (n < 2) return n;
    return with_bracketed_callee(n - 1) + with_bracketed_callee(n - 2); // expect: serial, "plainly"
}

static void tagged(int n) {
    struct count it = {n};
    count++;
    if (it.left < 2) return;
    tagged(n - 1); // expect: serial, "plainly"
    tagged(n - 2);
}

static long old_style(n) int n; { return n + 1; }

static long with_a_type(int n) {
    if (n < 2) return n;
    struct { int one, two; } less = {n - 1, n - 2};
    int one = less.one, two = less.two;
    return with_a_type(one) + with_a_type(two); // expect: parallel
}

static void unrolled(int n) {
    if (n < 1) return;
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        count++;
        unrolled(n - 1); // expect: parallel
    }
}

int main(void) {
    long sum = bracketed(18) + with_bracketed_callee(18) + with_a_type(18) + old_style(1);
    tagged(18);
    unrolled(10);
    printf("%ld %ld\n", sum, count);
}
