/* Every construct, with more processes than threads. It has no race, so a sanitizer must be silent. */

#include "constructs.h"
#include <abi.h>
#include <assert.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 24 };
#ifndef ROUNDS
#define ROUNDS 300
#endif

static long next_on[N];
static void in_turn(void *copy) {
    assert(parac_count() == N && parac_self() == ARGUMENT(copy) % N);
    assert(next_on[parac_self()]++ == ARGUMENT(copy) / N);
}
static void processes_of_a_processor_start_in_order(void) {
    PARALLEL(N) for (long i = 0; i < N * ROUNDS; i++) PROCESSOR(i % N, in_turn, i);
    for (int k = 0; k < N; k++) assert(next_on[k] == ROUNDS);
    assert(parac_self() == 0);
    PARALLEL(0) {}
    PARALLEL(INT32_MAX) assert(parac_count() == INT32_MAX);
}

struct large { _Alignas(256) char bytes[70000]; };
static void check_large(void *copy) {
    struct large *large = copy;
    assert((uintptr_t)large % 256 == 0 && large->bytes[69999] == parac_self());
}
static void variables_are_copied_and_aligned(void) {
    static struct large large;
    PARALLEL(N) for (int k = 0; k < N; k++) {
        large.bytes[69999] = k;
        __parac_processor_3(k, check_large, &large, sizeof large, 256, __FILE__, __LINE__);
    }
}

static int flags[N + 1];
static long handed;
static void after_the_next(void *copy) {
    SPIN_UNTIL(LOAD(flags[ARGUMENT(copy) + 1]));
    handed++;
    STORE(flags[ARGUMENT(copy)], 1);
}
static long turn = 3;
static void look_under_a_lock(void *copy) {
    for (int mine = 0; !mine;) LOCK(NAME(turn)) turn -= mine = turn == ARGUMENT(copy);
}
static void spinning_lets_others_run(void) {
    on_each(4, look_under_a_lock);
    assert(turn == -1);
    PARALLEL(N) {
        for (long k = 0; k < N; k++) PROCESSOR(k / 2, after_the_next, k);
        STORE(flags[N], 1);
        SPIN_UNTIL(LOAD(flags[0]));
        assert(handed == N);
    }
}

static long accounts[40], total;
static void transfer(void *copy) {
    for (long i = 0, k = ARGUMENT(copy); i < ROUNDS; i++) {
        long *from = &accounts[(i + k) % 5 * 8], *to = &accounts[(i * k) % 5 * 8];
        LOCK(NAME(*from), NAME(*to), NAME(*from)) {
            long before = *from;
            if (i % 7 == 0) __parac_yield_3();
            LOCK(NAME(*from)) *from = before - 1;
            ++*to;
        }
        LOCK(NAME(total)) total++;
        if (i % 16 == 0) LOCK(NAME(accounts)) {
            long sum = 0;
            for (int a = 0; a < 40; a++) __parac_yield_3(), sum += accounts[a];
            assert(sum == 0);
        }
    }
}
static void locks_exclude_in_any_order(void) {
    on_each(N, transfer);
    assert(total == N * ROUNDS);
}

static sluice gates[N + 1];
static long passed;
static void pass_on(void *copy) {
    parac_pass(&gates[N]);
    if (ARGUMENT(copy) < N - 1) parac_pass(&gates[ARGUMENT(copy) + 1]);
    assert(passed++ == N - 1 - ARGUMENT(copy));
    parac_open(&gates[ARGUMENT(copy)]);
}
static void sluices_hold_until_opened(void) {
    PARALLEL(N) {
        for (long k = 0; k < N; k++) PROCESSOR(k, pass_on, k);
        parac_open(&gates[N]);
        (parac_pass)(&gates[0]);
        assert(passed == N);
    }
}

static long phase[N];
static void in_step(void *copy) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    long k = ARGUMENT(copy);
    assert(fegetround() == FE_TOWARDZERO);
    fesetround(modes[k % 3]);
    if (k == 1) feraiseexcept(FE_OVERFLOW);
    for (long round = 1; round <= ROUNDS; round++) {
        errno = k + 1;
        phase[k] = round;
        parac_barrier();
        assert(phase[(k + round) % parac_count()] == round);
        parac_barrier();
        assert(errno == k + 1 && fegetround() == modes[k % 3] && !fetestexcept(FE_OVERFLOW) == (k != 1));
    }
}
static int arrived;
static void arrive(void *copy) {
    if (parac_self() == 1) STORE(arrived, ARGUMENT(copy) + 1);
    parac_barrier();
    assert(LOAD(arrived) > ARGUMENT(copy));
}
static void barriers_keep_step_and_each_process_its_state(void) {
    for (int n = 2; n <= N; n += N - 2) {
        feclearexcept(FE_ALL_EXCEPT), fesetround(FE_TOWARDZERO), errno = 77;
        on_each(n, in_step);
        assert(errno == 77 && fegetround() == FE_TOWARDZERO && fetestexcept(FE_OVERFLOW));
    }
    fesetround(FE_TONEAREST);
    PARALLEL(2) for (int i = 0; i < 8; i++) PROCESSOR(i / 4, arrive, i % 4);
}

static void exchange(void *copy) {
    int k = ARGUMENT(copy), n = parac_count(), left = (k + n - 1) % n;
    char out[300], in[300];
    for (int i = 0; i < ROUNDS; i++) {
        memset(out, k + i, i % 300);
        parac_send((k + 1) % n, -1, out, i % 300);
        parac_send((k + 1) % n, (long)i << 20, &(long){k * i}, 8);
    }
    for (long i = ROUNDS - 1, value; i >= 0; i--)
        assert(parac_receive(i << 20, &value, 8) == 8 && value == left * i);
    for (int i = 0; i < ROUNDS; i++) {
        memset(out, left + i, i % 300);
        assert(parac_receive(-1, in, sizeof in) == i % 300u && !memcmp(in, out, i % 300));
        parac_send(left, 7, 0, 0);
        assert(parac_receive(7, 0, 0) == 0);
    }
}
static void receive_in_turn(void *copy) {
    long value;
    if (ARGUMENT(copy) == N - 1) parac_send(0, 1, 0, 0);
    parac_receive(5, &value, 8);
    assert(value == ARGUMENT(copy));
}
static void messages_match_by_id_and_keep_their_order(void) {
    on_each(N, exchange);
    PARALLEL(2) {
        for (long i = 0; i < N; i++) PROCESSOR(1, receive_in_turn, i);
        parac_receive(1, 0, 0);
        for (long i = 0; i < N; i++) parac_send(1, 5, &i, 8);
    }
    static char large[1 << 20], copy[1 << 20];
    large[sizeof large - 1] = 9;
    parac_send(0, 3, large, sizeof large);
    assert(parac_receive(3, copy, sizeof copy) == sizeof large && copy[sizeof copy - 1] == 9);
}

static int codes[N];
static sluice released[N];
static void note(int code) {
    assert(code == ++codes[parac_self()]);
    if (code == 3) parac_open(&released[parac_self()]);
}
static void await_interrupts(void *copy) {
    long k = ARGUMENT(copy);
    parac_on_interrupt(note);
    while (codes[k] < 1) __parac_poll();
    parac_send(0, 0, 0, 0);
    if (k % 2) parac_pass(&released[k]);
    for (unsigned turns = 0; codes[k] < 3;) __parac_share(&turns);
}
static void only_wait(void *copy) { parac_pass(&released[ARGUMENT(copy)]); }
static void interrupts_are_kept_and_reach_loops_and_waits(void) {
    PARALLEL(N) {
        for (int k = 1; k < N; k++) parac_interrupt(k, 1), PROCESSOR(k, await_interrupts, k);
        for (int k = 1; k < N; k++) parac_receive(0, 0, 0);
        for (int k = 1; k < N; k++) parac_interrupt(k, 2), parac_interrupt(k, 3);
    }
    memset(codes, 0, sizeof codes), memset(released, 0, sizeof released);
    parac_on_interrupt(note);
    PARALLEL(N) for (int k = 0; k < N; k++) {
        PROCESSOR(k, only_wait, k);
        for (int code = 1; code <= 3; code++) parac_interrupt(k, code);
    }
    parac_on_interrupt(0);
    for (int k = 0; k < N; k++) assert(codes[k] == 3);
}

struct chain { int done[101], self; long sum; };
static void iteration(void *context, long i) {
    struct chain *chain = context;
    assert(parac_self() == chain->self);
    SPIN_UNTIL(LOAD(chain->done[i + 1]));
    LOCK(NAME(chain->sum)) chain->sum += i;
    STORE(chain->done[i], 1);
}
static void square(void *squares, long worker, long i) { ((long *)squares)[i] = i * i + parac_self(); }
static void loops(void *copy) {
    struct chain chain = {.done[100] = 1, .self = parac_self()};
    LOCK(NAME(chain.sum)) PARALLEL_FOR(100, iteration, &chain);
    assert(chain.sum == 4950);
    long squares[500];
    __parac_tasks_3(500, 8, square, squares);
    for (long i = 0; i < 500; i++) assert(squares[i] == i * i + parac_self());
}
static void nest(void *copy) {
    on_each(3, ARGUMENT(copy) % 2 ? exchange : loops);
    assert(parac_self() == ARGUMENT(copy));
}
static void *nested(void *unused) {
    loops(0);
    on_each(4, nest);
    return 0;
}
static void *open_late(void *gate) {
    usleep(100000);
    parac_open(gate);
    return 0;
}
static void several_threads_may_use_parac(void) {
    pthread_t threads[3];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, nested, 0);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
    }
    sluice gate = {0};
    pthread_create(threads, 0, open_late, &gate);
    parac_pass(&gate);
    pthread_join(threads[0], 0);
}

static void a_forked_child_has_its_own_workers(void) {
    int status;
    if (fork() == 0) nested(0), exit(0);
    assert(wait(&status) > 0 && status == 0);
}

int main(void) {
    processes_of_a_processor_start_in_order();
    variables_are_copied_and_aligned();
    spinning_lets_others_run();
    locks_exclude_in_any_order();
    sluices_hold_until_opened();
    barriers_keep_step_and_each_process_its_state();
    messages_match_by_id_and_keep_their_order();
    interrupts_are_kept_and_reach_loops_and_waits();
    nested(0);
    several_threads_may_use_parac();
#ifndef SANITIZED
    a_forked_child_has_its_own_workers();
#endif
    return 0;
}
