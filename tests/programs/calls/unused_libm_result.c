// A compiler drops a libm call whose result is unused, and with it the errno of an underflow.
#include <errno.h>
#include <math.h>
#include <stdio.h>

double out[1000];

int main(int argc, char **argv)
{
    errno = 0;
    for (int i = 0; i < 1000; i++) { // expect forced: serial, "result is not used"
        double unused = exp(-900.0 * (i + argc));
        unused = i;
        out[i] = unused;
    }
    for (int i = 0; i < 1000; i++) // expect: vector
        out[i] = pow(out[i] + 0.1, 2) / 3;
    printf("%d %a\n", errno, out[777]);
    return 0;
}
