/* Runs the scene that its argument names. A comment of one word marks a line that reports cite. */

#include "constructs.h"
#include <abi.h>
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static long a, b, count;
static sluice gate, taken[2];

static void nothing(void *copy) {}
static void no_such_processor(void) { PARALLEL(4) PROCESSOR(4, nothing, 0); /* create */ }
static void no_such_addressee(void) { PARALLEL(4) parac_send(-1, 0, 0, 0); /* address */ }
static void no_such_target(void) { PARALLEL(4) parac_interrupt(9, 0); /* target */ }
static void negative_size(void) { PARALLEL(-1) {} /* negative */ }

static void receive_short(void *copy) { parac_receive(3, &a, 4); /* short */ }
static void too_large(void) {
    PARALLEL(2) PROCESSOR(1, receive_short, 0), parac_send(1, 3, &b, 8); /* long */
}

static void stuck(void *copy) {
    long k = ARGUMENT(copy);
    if (k < 2) LOCK(NAME(*(k ? &a : &b))) { /* outer */
        parac_open(&taken[k]), parac_pass(&taken[!k]);
        LOCK(NAME(*(k ? &b : &a))) {} /* inner */
    }
    if (k == 2) parac_receive(42, 0, 0); /* receive */
    if (k == 3) parac_barrier(); /* barrier */
    parac_pass(&gate); /* pass */
}
static void deadlock(void) {
    PARALLEL(50) for (int k = 0; k < 50; k++) PROCESSOR(k, stuck, k); /* stuck */
}
static void alone(void) { parac_pass(&gate); /* alone */ }
static void *sleep_on(void *unused) {
    for (;;) pause();
}
static void beside_a_thread(void) {
    pthread_create(&(pthread_t){0}, 0, sleep_on, 0);
    (parac_receive)(1, 0, 0);
}

static void wait_for_all(void *copy) { parac_barrier(); }
static void ten_thousand(void) { on_each(10000, wait_for_all); }
static void too_many(void) { on_each(1000000, wait_for_all); }
static void spin_for_ever(void *copy) { SPIN_UNTIL(LOAD(a)); }
static void too_many_spinning(void) { on_each(1000000, spin_for_ever); }

static void add(void *copy) { LOCK(NAME(count)) count += ARGUMENT(copy); }
static void million(void) {
    on_each(1000000, add);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert(count == 999999L * 500000 && usage.ru_maxrss < 200 << 10);
}

static void work(void *copy) {
    for (unsigned turns = 0; turns < 2000;) __parac_share(&turns);
}
static void working_loops(void) {
    on_each(40000, work);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    assert(usage.ru_maxrss < 100 << 10);
}

static int depth(int levels) {
    volatile char frame[1000] = {1};
    return levels ? depth(levels - 1) + frame[0] : 0;
}
static void recurse(void *copy) { assert(depth(ARGUMENT(copy)) == ARGUMENT(copy)); }
static void deep(void) { PARALLEL(1) PROCESSOR(0, recurse, 6000); }
static void too_deep(void) { PARALLEL(1) PROCESSOR(0, recurse, 60000); }

static void leave(void *copy) {
    if (ARGUMENT(copy) == 2) exit(7);
    SPIN_UNTIL(LOAD(a));
}
static void exit_inside(void) { on_each(3, leave); }
static void main_exits_first(void) { on_each(3, wait_for_all), pthread_exit(0); }

/* Each index waits for the other, so the loop needs two threads. */
static void meet(void *present, long worker, long index) {
    STORE(((int *)present)[index], 1);
    while (!LOAD(((int *)present)[!index])) {}
    assert(parac_self() == 1);
}
static void loop_on_two_threads(void *copy) { __parac_tasks_3(2, 2, meet, (int[2]){0}); }
static void idle_threads_help(void) {
    for (int i = 0; i < 20; i++) PARALLEL(2) {
        PROCESSOR(1, loop_on_two_threads, 0);
        usleep(i % 2 * 2000);
    }
}

static void raise_flag(void *copy) { STORE(a, 1); }
static void opener_is_busy(void) {
    for (int i = 0; i < 20; i++) PARALLEL(1) {
        STORE(a, 0), usleep(i % 2 * 2000), PROCESSOR(0, raise_flag, 0);
        while (!LOAD(a)) {}
    }
}

static void doze(void *copy) {
    if (ARGUMENT(copy) == 0) usleep(500000), STORE(a, 1), parac_open(&gate);
    if (ARGUMENT(copy) == 1) SPIN_UNTIL(LOAD(a));
    parac_pass(&gate);
}
static void idle(void) {
    on_each(3, doze);
    usleep(500000);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    struct timeval user = usage.ru_utime, system = usage.ru_stime;
    assert(user.tv_sec + system.tv_sec == 0 && user.tv_usec + system.tv_usec < 200000);
}

static void fail_checks(void *copy) {
    for (int i = 0; i < 3; i++)
        __parac_check_failed_3(__parac_float_overflow, __parac_warning, "f.c", 20, 0, 0, 0);
    puts("warned");
    __parac_check_failed_3(__parac_out_of_bounds, __parac_error, "f.c", 10, "v[i]", 5, 4);
}
static void checks(void) { PARALLEL(2) PROCESSOR(1, fail_checks, 0); /* checks */ }
static void unchecked(void) { PARALLEL(2) parac_send(1, 8, "seventeen bytes..", 17); /* lost */ }
static void lost(void) { __parac_checks_on_3(), unchecked(); }
static void lost_at_exit(void) { __parac_checks_on_3(), parac_send(0, 9, 0, 0); /* last */ }

static void write_unlocked(void *copy) { count++; }
static void race(void) { on_each(2, write_unlocked); }
static void write_under_other_locks(void *copy) { LOCK(NAME(*(ARGUMENT(copy) ? &a : &b))) count++; }
static void race_with_locks(void) { on_each(2, write_under_other_locks); }
static void race_with_opener(void) { PARALLEL(1) PROCESSOR(0, write_unlocked, 0), count++; }

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
    const struct { const char *name; void (*run)(void); } scenes[] = {
        SCENE(no_such_processor), SCENE(no_such_addressee), SCENE(no_such_target), SCENE(negative_size),
        SCENE(too_large), SCENE(deadlock), SCENE(alone), SCENE(beside_a_thread), SCENE(ten_thousand),
        SCENE(too_many), SCENE(too_many_spinning), SCENE(million), SCENE(working_loops), SCENE(deep),
        SCENE(too_deep), SCENE(exit_inside), SCENE(main_exits_first), SCENE(idle_threads_help),
        SCENE(opener_is_busy), SCENE(idle), SCENE(checks), SCENE(unchecked), SCENE(lost),
        SCENE(lost_at_exit), SCENE(race), SCENE(race_with_locks), SCENE(race_with_opener),
    };
    puts("begun");
    for (unsigned i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(scenes[i].name, argv[1])) return scenes[i].run(), 0;
    abort();
}
