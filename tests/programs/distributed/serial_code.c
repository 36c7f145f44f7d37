// Each way in which the host can meet data that is on other ranks, or change what they have copied.
// flags: -pthread
// stats on ranks: distributed_regions >= 20, bytes > 2000000
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 40000, BYTES = N * sizeof(long) };

static long *a, *b, global[N];
static sigjmp_buf back;

static __attribute__((noinline)) void step(long *to, const long *from)
{
    for (int i = 0; i < N; i++) // expect on ranks: distributed
        to[i] = (from[N - 1 - i] * 3 + i) % 1000003;
}

static void *show(void *array)
{
    unsigned long hash = 0;
    for (int i = 0; i < N; i++) // expect on ranks: not distributed, "on the host"
        hash = hash * 31 + (hash >> 7) + ((volatile long *)array)[i];
    printf("%lx\n", hash);
    fflush(stdout);
    return 0;
}

// Only its loads could overlap, on trial. Each step needs the one before.
static unsigned long chained(const unsigned char *p, size_t length)
{
    unsigned long hash = 1, word;
    for (; length >= 8; p += 8, length -= 8) { // expect on ranks: not distributed
        memcpy(&word, p, 8);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

static void on_signal(int number)
{
    show(b);
    if (number == SIGSEGV)
        siglongjmp(back, 1);
}

static void through_files(void)
{
    int file = fileno(tmpfile());
    step(b, a);
    printf("%zd\n", write(file, b, BYTES));
    step(a, b);
    printf("%zd\n", pread(file, a + 5, BYTES - 800, 8));
    step(b, a);
    printf("%zd\n", pwritev(file, &(struct iovec){ b, BYTES }, 1, 0));
    printf("%zd\n", pread(file, a, BYTES, 0));
    show(a);
    long *view = mmap(0, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    step(a, view);
    printf("%zd\n", pwrite(file, a, BYTES, 0));
    step(a, view);
    show(a);
}

static void through_the_allocator(void)
{
    step(b, a);
    b = realloc(b, 8 * BYTES);
    step(a, b);
    free(b);
    b = calloc(1, 8 * BYTES);
    step(global, b);
    show(global);
    long *shared = mmap(0, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    step(shared, a);
    step(b, a);
    if (fork() == 0) {
        step(a, shared);
        show(a);
        show(b);
        _exit(0);
    }
    wait(0);
}

int main(void)
{
    long local[N];
    a = calloc(1, BYTES);
    b = malloc(BYTES);
    for (int round = 0; round < 3; round++) {
        step(b, a);
        a[round * 17001 + 3] = round + 1;
        step(global, a);
        global[N - 2000 * round - 1]++;
        step(local, global);
        memmove(b + 100, local, BYTES / 2);
        step(a, b);
        show(a);
    }
    printf("%lx\n", chained((void *)a, BYTES));
    through_files();
    through_the_allocator();

    pthread_t thread;
    step(a, b);
    pthread_create(&thread, 0, show, a);
    pthread_join(thread, 0);

    struct sigaction action = { .sa_handler = on_signal };
    sigfillset(&action.sa_mask);
    step(b, a);
    sigaction(SIGTRAP, &action, 0);
    sigaction(SIGSEGV, &action, 0);
    raise(SIGTRAP);
    step(a, b);
    step(b, a);
    if (!sigsetjmp(back, 1))
        *(volatile char *)mmap(0, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    return 0;
}
