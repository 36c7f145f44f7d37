/* Workers behave as the calling thread would, and leave no trace. Runs on three threads. */
#include "abi.h"
#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static __thread volatile char large_thread_local[12 << 20];
static atomic_int arrived;

/* No task ends before all have begun, so each runs on a thread of its own. */
static void task(void *action, long worker, long index)
{
    assert(worker == index);
    for (arrived++; arrived < 3;)
        sched_yield();
    if (worker != 0)
        ((void (*)(void))action)();
}

static void on_workers(void (*action)(void))
{
    arrived = 0;
    __parac_tasks_3(3, 3, task, action);
}

static void nothing(void) {}

static void round_upward(void)
{
    volatile double one = 1, tiny = 1e-30;
    volatile long double long_one = 1;
    assert(one + tiny > one && long_one + tiny > long_one);
}

static void raise_flags(void)
{
    volatile double zero = 0;
    volatile long double huge = __LDBL_MAX__;
    zero = 1 / zero;
    huge *= huge;
}

static void check_signals(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, 0, &blocked);
    assert(sigismember(&blocked, SIGINT) && !sigismember(&blocked, SIGSEGV));
}

static void fill_stack(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    long bytes = limit.rlim_cur < 64 << 20 ? limit.rlim_cur : 64 << 20;
    volatile char frame[bytes];
    while ((bytes -= 1024) >= 0)
        frame[bytes] = large_thread_local[0];
}

/* ISO C leaves this name to the program. */
int open(void) { abort(); }

int main(void)
{
    fesetround(FE_UPWARD);
    on_workers(round_upward);
    fesetround(FE_TONEAREST);

    on_workers(raise_flags);
    assert(fetestexcept(FE_DIVBYZERO) && fetestexcept(FE_OVERFLOW));
    feclearexcept(FE_ALL_EXCEPT);
    on_workers(nothing);
    assert(!fetestexcept(FE_ALL_EXCEPT));

    on_workers(check_signals);
    on_workers(fill_stack);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, 0, &blocked);
    assert(!sigismember(&blocked, SIGINT));

    int status;
    if (fork() == 0) {
        on_workers(nothing);
        exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
    assert(access(getenv("PARAC_STATS"), F_OK) != 0);
    on_workers(nothing);

    /* The statistics still go where the program started, and the process still ends. */
    assert(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    on_workers(nothing);
    pthread_exit(0);
}
