/* The recursions of goals.parac as OpenMP tasks, with no cutoff. */

#include "measure.h"
#include "trees.h"

#define TASK(r, f, x) _Pragma("omp task default(shared)") r = f((long)(x))
#define PLAIN(f, x) f((long)(x))
static long task_fibonacci(long x) { FIBONACCI(task_fibonacci, TASK, PLAIN, _Pragma("omp taskwait"), ) }
static long task_sum(long x) { SUM(task_sum, TASK, PLAIN, _Pragma("omp taskwait"), ) }

#define TASK_IN_LOOP(r, f, x) _Pragma("omp task default(shared) firstprivate(i)") r = f(x)
static long task_search(long x) { SEARCH(task_search, TASK_IN_LOOP, PLAIN, _Pragma("omp taskwait"), ) }

static long task_forest(long trees) {
    long sizes[trees], size = 0;
    for (int i = 0; i < trees; i++) TASK_IN_LOOP(sizes[i], task_search, child_of(0, i));
#pragma omp taskwait
    for (int i = 0; i < trees; i++) size += sizes[i];
    return size;
}

#define fibonacci task_fibonacci
#define sum task_sum
#define forest task_forest
#define ON_ALL_THREADS _Pragma("omp parallel") _Pragma("omp single")
#include "recursions.h"

int main(void) { time_recursions(); }
