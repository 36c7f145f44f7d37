// A thread asks for more stack than the main one has, since its loop recurses deeply.
// flags: -pthread
// stats: parallel_regions > 0
#include <pthread.h>
#include <stdio.h>

static double depth(int n, double x)
{
    if (n == 0)
        return x;
    double y = depth(n - 1, x + 1);
    return y * 0.5 + 1 / (y + x);
}

double results[16];

static void *fill(void *levels)
{
    int n = *(int *)levels;
    for (int i = 0; i < 16; i++) // expect forced: parallel
        results[i] = depth(n, i + 1);
    return 0;
}

int main(void)
{
    // The second thread finds workers whose stacks are too small for it.
    for (int levels = 400000; levels < 2000000; levels *= 4) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, levels * 128L);
        pthread_create(&thread, &attributes, fill, &levels);
        pthread_join(thread, 0);
        printf("%a\n", results[15]);
        fill(&(int){20000});
    }
    return 0;
}
