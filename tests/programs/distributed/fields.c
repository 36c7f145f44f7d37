// Some fields of each struct, and arrays that every rank reads. Few structs travel field by field,
// and many with their gaps. On four ranks, what all read is relayed.
// stats on ranks: distributed_regions >= 30
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long place, speed, tag, mass, spare[3];
} Body;

static void push(Body *b, int n)
{
    for (int i = 0; i < n; i++) { // expect on ranks: distributed
        long force = 0;
        for (int j = 0; j < n; j++)
            force += (b[j].place ^ b[i].place) * b[j].mass;
        b[i].speed = force % 1009;
    }
}

static void move(Body *b, int n)
{
    for (int i = 0; i < n; i++) // expect on ranks: distributed
        b[i].place += b[i].speed;
}

static void ripple(Body *b, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect on ranks: distributed, "several steps"
        for (int i = 1; i < n - 1; i++)
            b[i].speed = (b[i - 1].place + b[i + 1].place) / 2;
        for (int i = 1; i < n - 1; i++)
            b[i].place = b[i].speed + b[i].mass;
    }
}

int main(void)
{
    static const int sizes[] = { 1, 3, 5, 40, 3001 };
    for (int at = 0; at < 5; at++) {
        int n = sizes[at];
        Body *b = calloc(n, sizeof *b);
        unsigned long hash = n;
        for (int i = 0; i < n; i++) {
            hash = hash * 6364136223846793005 + 1;
            b[i] = (Body){ hash >> 54, 0, i, 1 + i % 3, { 7, 8, hash >> 60 } };
        }
        for (int step = 0; step < 3 && printf("%ld ", b[n / 2].tag++) > 0; step++) {
            push(b, n);
            move(b, n);
        }
        ripple(b, n, 101);
        for (size_t i = 0; i < n * sizeof *b; i++)
            hash = (hash ^ ((unsigned char *)b)[i]) * 0x100000001b3;
        printf("%lx\n", hash);
        free(b);
    }
    return 0;
}
