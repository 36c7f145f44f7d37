// The loop is parallel with the steps that its table starts with, and a recurrence with later ones.
// stats: guards_passed >= 1, guards_failed == 1
#include <stdio.h>

enum { N = 400000 };

int cells[N], steps[2] = {1, -1};

__attribute__((noinline)) static void advance(int n)
{
    for (int i = 1; i < n; i++) // expect: parallel
        cells[i] = cells[i + steps[0] - 1] + 1;
}

int main(void)
{
    advance(N);
    steps[0] = 0;
    advance(N);
    printf("%d\n", cells[N - 1]);
    return 0;
}
