// A switch is a chain of branches: with ranges, a default anywhere, falls and early breaks.
// stats: guards_passed >= 2, guards_failed == 0
#include <stdio.h>
#include <stdlib.h>

enum { N = 5000 };
static int in[N], out[N];

static int weight(unsigned char c)
{
    switch (c) {
    case 'a' ... 'z': return 1;
    case 200: case 201: return 7;
    case 0: break;
    default: return c & 3;
    }
    return -1;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        in[i] = i * 37 % 301 - 4;
    for (int i = 0; i < N; i++) { // expect forced: parallel
        int v = weight(in[i]);
        switch (in[i] % 9) {
        case -1: v += 100;
        default: v *= 3;
        case 2:
            if (v > 5)
                break;
            v -= 11;
            break;
        case 3: continue;
        case 4: {
            for (int k = 0; k < 9; k++)
                if ((v += k) > 12)
                    break;
            break;
        }
        case 5:
            switch (i & 1) { case 0: v = 77; break; }
            v++;
        }
        out[i] = v;
    }
    for (int i = 0; i < N; i++) // expect forced: parallel
        switch (i & 1) {
        case 0: out[i] += 2; break;
        case 1: out[i] *= 2; break;
        default: abort();
        }
    for (int i = 0; i < N; i++) // expect: serial, "a switch"
        switch (i & 3) {
        case 0:
            if (in[i] > 9) {
            case 1: out[i]++;
            }
        }
    unsigned sum = 0;
    for (int i = 0; i < N; i++)
        sum = sum * 31 + out[i];
    printf("%u\n", sum);
    return 0;
}
