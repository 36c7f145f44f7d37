/* A large file is not compiled twice for a copy, and an unrolled checksum is refused at once. */
#include <stdio.h>
#include <stdlib.h>

#define FOUR(s) s s s s
#define SIXTEEN(s) FOUR(FOUR(s))

static int decode(int state, const unsigned char *at) {
    SIXTEEN(FOUR(if (*at++ & 1) state ^= 5; else state += 3;))
    return state;
}

static unsigned long checksum(const unsigned char *at, unsigned long left) {
    unsigned long low = 1, high = 0;
    while (left >= 4096) { // expect: serial, "in a later iteration"
        unsigned rounds = 256;
        left -= 4096;
        do {
            SIXTEEN(low += *at++; high += low;)
        } while (--rounds);
        low %= 65521;
        high %= 65521;
    }
    return low | high << 16;
}

static int low_bit(int value) { return value & 1; }

int main(int argc, char **argv) {
    int n = 20000 * argc;
    unsigned char *bytes = malloc(n);
    for (int i = 0; i < n; i++) // expect: serial, "large file"
        bytes[i] = i * 7;
    int odd = 0;
    for (int i = 0; i < n; i++) // expect: serial, "large file"
        odd += low_bit(bytes[i]);
    printf("%d\n", odd);
    printf("%d %lu\n", decode(0, bytes), checksum(bytes, n));
}
