/* Loops that ranks share, with a size and a way to run them. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void divide(int *numbers, long n) {
    for (long i = 0; i < n; i++) numbers[i] = 1000 / numbers[i];
}

static __attribute__((noinline)) void relax(int *u, int *v, long n) {
    for (int t = 0; t < 400; t++) {
        for (long i = 1; i < n - 1; i++) v[i] = (u[i - 1] + u[i + 1]) / 2;
        for (long i = 1; i < n - 1; i++) u[i] = v[i] + 1;
    }
}

static void *divide_aside(void *numbers) {
    divide(numbers, 50000);
    return NULL;
}

/* Ends when a block that is freed again and again is no longer mapped anew each time. */
static void churn(void) {
    for (size_t before = mallinfo2().hblks, mapped = 1; mapped;) {
        char *volatile block = malloc(1 << 20);
        memset(block, 1, 1 << 20);
        mapped = mallinfo2().hblks - before;
        free(block);
    }
}

int main(int argc, char **argv) {
    long n = atol(argv[1]);
    int *u = calloc(n, sizeof *u), *v = calloc(n, sizeof *v);
    pthread_t thread;
    relax(u, v, n);
    if (argv[2][0] == 'z') divide(u + 1, n - 1);
    if (argv[2][0] == 't') pthread_create(&thread, NULL, divide_aside, u + 1), pthread_join(thread, NULL);
    if (argv[2][0] == 'c') churn();
    printf("%d\n", u[n / 2]);
}
