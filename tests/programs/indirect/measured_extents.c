// Arrays of one allocation, with computed subscripts: a serial pass finds whether they overlap.
// stats: guards_passed >= 1, guards_failed >= 2
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOXES = 60, EACH = 32, ALL = BOXES * EACH };

static void forces(int boxes, const int *beside, const int *count, const double *x, double *f)
{
    for (int box = 0; box < boxes; box++) // expect: parallel
        for (int side = 0; side < 3; side++) {
            int other = (beside[box] + side) % boxes;
            for (int i = box * EACH, a = 0; a < count[box]; a++, i++)
                for (int j = other * EACH, b = 0; b < count[other]; b++, j++)
                    if (x[i] < x[j])
                        f[j] += exp(x[i] - x[j]) / 64, f[i] -= sin(x[j]) / 64;
        }
}

int main(void)
{
    int *beside = malloc(BOXES * sizeof *beside), *count = malloc(BOXES * sizeof *count);
    double *all = malloc(3 * ALL * sizeof *all), sum = 0;
    for (int box = 0; box < BOXES; box++)
        beside[box] = rand() % BOXES, count[box] = box % 7 == 3 ? EACH : 1 + rand() % EACH;
    for (int i = 0; i < 3 * ALL; i++)
        all[i] = drand48();
    // The last two overlap: in one element, and in most.
    int shifts[] = { ALL, ALL - 1, -EACH };
    for (int k = 0; k < 3; k++) {
        forces(BOXES, beside, count, all + ALL, all + ALL + shifts[k]);
        for (int i = 0; i < 3 * ALL; i++)
            sum = sum * 0.999 + all[i];
        printf("%a\n", sum);
        fflush(stdout);
    }
    return 0;
}
