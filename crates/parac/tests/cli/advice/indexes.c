// Each numbered comment is a place where a change would make the cells collide.
#include <math.h>
#include <stdio.h>

enum { N = 200000 };
static struct { int cell; } part[N];
static int slot[N], shift[2] = {0, N /*1*/};
static double rho[2 * N];

static void number(int *into) { for (int i = 0; i < N; i++) into[i] = i /*2*/; }
static int where(int i) { return slot[part[i / 2].cell] /*3*/ + shift[i % 2]; }

static void deposit(void)
{
    for (int i = 0; i < 2 * N; i++)
        rho[where(i)] = sin(rho[where(i)] + i) + exp(cos(i));
}

int main(int argc, char **argv)
{
    int stride = 7 /*4*/;
    number(&slot[0]);
    if (argc /*5*/) {
        for (int i = 0; i < N; i++) {
            int next = i * stride /*6*/;
            part[i].cell = next /*7*/ % N;
        }
    }
    deposit();
    printf("%a\n", rho[3]);
}
