// A divisor that has one value, but is no literal, keeps its division in full width.
// stats: guards_passed >= 1
#include <stdio.h>

enum { N = 203, BRIGHT = 4, DARK = 4 };

unsigned char in[N], level[N], out[N];

int main(void)
{
    for (int i = 0; i < N; i++)
        in[i] = i * 7, level[i] = i % 23;
    for (int i = 0; i < N; i++) // expect forced: vector
        out[i] = in[i] / (level[i] > 9 ? BRIGHT : DARK) + in[i] / (1 + (level[i] >> 8)) / 3;
    for (int i = 0; i < N; i++)
        printf("%d ", out[i]);
    return 0;
}
