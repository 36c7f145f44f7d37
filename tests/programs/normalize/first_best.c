// One loop that finds the best value and where it is: ties, NaNs and zeros come out as in order.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

void first_least(int n, const float *x)
{
    int at = 0;
    float least = x[0];
    for (int i = 1; i < n; i++) // expect: parallel
        if (x[i] < least) {
            least = x[i];
            at = i;
        }
    printf("%d %a\n", at, least);
}

void last_nearest(long n, const int *x, int target)
{
    long at = -1;
    int nearest = 1 << 20;
    for (long i = n - 1; i >= 0; i--) { // expect: parallel
        int distance = abs(x[i] - target);
        if (x[i] % 2 && distance <= nearest) {
            nearest = distance;
            at = i;
        }
    }
    printf("%ld %d\n", at, nearest);
}

int main(void)
{
    EACH_SIZE(size) {
        int n = 128 * size + size % 3, *whole = malloc(4 * n + 4);
        float *x = malloc(4 * n + 4);
        FILL(whole, n + 1, draw() % 900);
        FILL(x, n + 1, whole[at] == 5 ? NAN : whole[at] == 6 ? -0.0f : whole[at]);
        first_least(n, x);
        last_nearest(n, whole, 450);
        last_nearest(n, whole, -(1 << 21));
    }
}
