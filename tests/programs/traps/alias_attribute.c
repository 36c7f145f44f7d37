/* Hazard: a may_alias type reaches objects of any type, so types cannot tell arrays apart. */
// stats: guards_failed == 1
#include <stdio.h>

typedef int __attribute__((may_alias)) bits;
float data[999];
int from[999];

__attribute__((noinline)) void exponents(float *out, const bits *in, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = (in[from[i]] >> 20) + i;
}

int main(void)
{
    for (int i = 1; i < 999; i++) from[i] = i - 1;
    exponents(data, (bits *)data, 999);
    printf("%a %a\n", data[2], data[998]);
}
