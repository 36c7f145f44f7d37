/* Every index runs once, after what it depends on, and under a worker number of its own. */
#include "abi.h"
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MOST = 2048 };

struct job {
    long count, columns, nesting;
    atomic_int busy[64];
    int runs[MOST];
};

static void tasks(long count, long threads, long nesting);

static void task(void *shared, long worker, long index)
{
    struct job *job = shared;
    assert(worker < __parac_find_fact_3(__parac_threads) && index < job->count);
    assert(!atomic_exchange(&job->busy[worker], 1));
    if (job->nesting)
        tasks(5, 4, job->nesting - 1);
    /* Long enough, now and then, for the caller to fall asleep. */
    if (job->count == 37 && index % 9 == 0)
        usleep(300);
    job->runs[index]++;
    job->busy[worker] = 0;
}

static void cell(void *shared, long worker, long row, long column)
{
    struct job *job = shared;
    long index = row * job->columns + column;
    assert(row == 0 || job->runs[index - job->columns] == 1);
    assert(column == 0 || job->runs[index - 1] == 1);
    task(job, worker, index);
}

static void check(const struct job *job)
{
    for (long index = 0; index < job->count; index++)
        assert(job->runs[index] == 1);
}

static void tasks(long count, long threads, long nesting)
{
    struct job job = { count, 0, nesting };
    __parac_tasks_3(count, threads, task, &job);
    check(&job);
}

static void wavefront(long rows, long columns, long threads)
{
    struct job job = { rows * columns, columns };
    __parac_wavefront_3(rows, columns, threads, cell, &job);
    check(&job);
}

static void *exercise(void *seed)
{
    unsigned long state = (unsigned long)seed;
    errno = EDOM;
    for (int round = 0; round < 1500; round++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        long a = (state >> 33) % 45, b = (state >> 43) % 45, threads = (state >> 53) % 70;
        tasks(a - 1, threads, round % 50 == 0 ? 2 : 0);
        tasks(a * b, threads, 0);
        wavefront(a, b, threads);
        /* Long enough for the workers to fall asleep. */
        if (round % 32 == 0)
            usleep(a * 20);
    }
    assert(errno == EDOM);
    return 0;
}

int main(void)
{
#ifndef NO_CALLER_THREADS
    pthread_t callers[3];
    for (long at = 0; at < 3; at++)
        assert(pthread_create(&callers[at], 0, exercise, (void *)(at + 1)) == 0);
    for (long at = 0; at < 3; at++)
        pthread_join(callers[at], 0);
#endif
    exercise(0);
}
