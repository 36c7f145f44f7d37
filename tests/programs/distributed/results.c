// What a loop leaves beside its arrays: sums, last values, errno and floating-point flags.
// flags: -frounding-math
// stats on ranks: distributed_regions >= 12
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { MOST = 100000 };
static double x[MOST], y[MOST];

static void gather(int n)
{
    long sum = 5;
    int least = 99, last = -1;
    for (int i = 0; i < n; i++) { // expect on ranks: distributed
        last = (i * 37 + 11) % 101;
        x[i] = 1.0 / (last + 1);
        sum += last;
        least = last < least ? last : least;
    }
    double total = 0.1;
    printf("%ld %d %d\n", sum, least, last);
    for (int i = 0; i < n; i++) // expect on ranks: distributed, "serial part"
        total += sin(x[i] + i) * cos(x[i]);
    printf("%a\n", total);
}

// The host runs its share before the elements start theirs, and its part must count once.
static void gather_in_turn(int n)
{
    static unsigned table[90][90];
    unsigned product = 3, count = 7;
    unsigned char level = 0;
    for (int i = 0; i < n; i++) { // expect on ranks: distributed, "one after another"
        level += x[i] * 9;
        product *= 2 * i + 3;
    }
    n = n < 90 ? n : 90;
    for (int i = 1; i < n; i++) // expect on ranks: distributed, "pipeline"
        for (int j = 1; j < n; j++) {
            table[i][j] = table[i - 1][j] * 3 + table[i][j - 1] + i;
            count += table[i][j] & 7;
        }
    printf("%u %u %u\n", level, product, count);
}

// An early element is out of the domain and a late one out of the range, or the other way round.
static void fail(int negative, int zero)
{
    x[negative] = -1;
    x[zero] = 0;
    errno = 0;
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 900; i++) // expect on ranks: distributed
        y[i] = log(x[i]) / 3;
    int error = errno;
    printf("%d %x %a\n", error, fetestexcept(FE_ALL_EXCEPT), y[800]);
    x[negative] = x[zero] = 2;
}

int main(void)
{
    static const int sizes[] = { 0, 1, 2, 3, 5, MOST };
    for (int at = 0; at < 6; at++) {
        gather(sizes[at]);
        gather_in_turn(sizes[at]);
    }
    fail(400, 850);
    fail(850, 400);
    fesetround(FE_UPWARD);
    fail(899, 1);
    fail(1000, 1001);
    return 0;
}
