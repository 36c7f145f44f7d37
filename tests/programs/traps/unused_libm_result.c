// A compiler drops a libm call whose result is unused, and with it the errno of an underflow.
#include <errno.h>
#include <math.h>
#include <stdio.h>

double out[1000];

int main(int argc, char **argv)
{
    errno = 0;
    for (int i = 0; i < 1000; i++) { // expect forced: parallel
        double unused = exp(-900.0 * (i + argc));
        unused = i;
        out[i] = pow(unused + 0.1, 2);
    }
    printf("%d %a\n", errno, out[777]);
    return 0;
}
