// Without the flag a pragma proves nothing, even a wrong one.
#include <stdio.h>

static int place[999], cells[999];

static int next(int value, ...) { return value * 3 % 1001 + 1; }

int main(void) {
    for (int i = 0; i < 999; i++) place[i] = i % 7;
#pragma omp parallel for
    for (int i = 0; i < 999; i++) // expect: serial, "`next`", "-fparac-trust-openmp"
        cells[place[i]] = next(cells[place[i]]);
    printf("%d\n", cells[3]);
}
