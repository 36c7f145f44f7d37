// A serial pass tests the error exits of a loop with computed subscripts, before any thread runs it.
// stats: guards_passed >= 1, guards_failed >= 1
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOXES = 200, EACH = 24 };

static void forces(int boxes, const int *beside, const int *count, const double *x, double *f)
{
    int near[3];
    for (int box = 0; box < boxes; box++) { // expect: parallel
        int found = 0;
        for (int side = 0; side < 3; side++)
            if (side != 1 || box % 3)
                near[found++] = beside[box] + side;
        for (int k = 0; k < found; k++) {
            int other = near[k];
            if (other < 0) {
                printf("box %d, after %a\n", box, f[EACH] + f[7 * EACH]);
                exit(3);
            }
            for (int i = box * EACH; i < box * EACH + count[box]; i++)
                for (int j = other * EACH; j < other * EACH + count[other]; j++)
                    if (x[i] < x[j])
                        f[j] += exp(x[i] - x[j]) / (1 + x[i]);
        }
    }
}

// What is added depends on earlier sums.
static void feed_back(int boxes, const int *beside, const int *count, double *f)
{
    for (int box = 0; box < boxes; box++) // expect: not parallel
        for (int k = 0; k < count[box]; k++)
            f[beside[box] + count[k]] += sin(f[box] + k);
}

int main(void)
{
    int *beside = malloc(BOXES * sizeof *beside), *count = malloc(BOXES * sizeof *count);
    double *x = malloc(BOXES * EACH * sizeof *x), *f = calloc(BOXES * EACH, sizeof *f);
    for (int box = 0; box < BOXES; box++)
        beside[box] = rand() % (BOXES - 2), count[box] = rand() % EACH;
    for (int i = 0; i < BOXES * EACH; i++)
        x[i] = drand48();
    forces(BOXES, beside, count, x, f);
    feed_back(BOXES, beside, count, f);
    // The boxes after the exit lead far outside the arrays.
    beside[150] = -1;
    for (int box = 151; box < BOXES; box++)
        beside[box] = 1 << 26;
    forces(BOXES, beside, count, x, f);
    return 0;
}
