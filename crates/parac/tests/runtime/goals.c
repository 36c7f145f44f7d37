/* Goals and cells. Each argument names a scene, which asserts what it expects or ends with an error. */

#include "constructs.h"
#include "trees.h"
#include <assert.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static long ignored;

static void recursions(void) {
    assert(fibonacci(22) == 17711);
    assert(sum((long)full_tree(14)) == 32752);
    long size = 0;
    for (int i = 0; i < 100; i++) size += search_original(child_of(0, i));
    assert(forest(100) == size);
}

static void large(void) { assert(fibonacci(38) == 39088169); }

static void small(void) {
    for (int i = 0; i < 1000000; i++) assert(fibonacci(3 + i % 2) == 2 + i % 2);
}

/* Nearly all the work lies below the first call, at the end of a long chain of small ones. */
static pthread_t first_thread;
static int was_helped;
#define BROOM(f, spawn, call, join, watch)                                                        \
    long a, b;                                                                                    \
    if (x == 0) {                                                                                 \
        if (pthread_self() != first_thread) STORE(was_helped, 1);                                 \
        return 1;                                                                                 \
    }                                                                                             \
    if (x < 0 || LOAD(was_helped)) return 0;                                                      \
    watch;                                                                                        \
    if (x == 61) first_thread = pthread_self();                                                   \
    spawn(a, f, x > 60 ? -1 : x - 1);                                                             \
    b = call(f, x - 1);                                                                           \
    join;                                                                                         \
    return a + b;
RECURSION(broom, BROOM)

/* It would never end unless a second thread came to the leaves. */
static void unbalanced(void) { assert(broom(5000) > 0); }

static void deep(void) {
    struct node *leftward = 0, *rightward = 0;
    for (int i = 0; i < 1000000; i++) {
        leftward = new_node(leftward, 0, 1);
        rightward = new_node(0, rightward, 2);
    }
    assert(sum((long)leftward) == 1000000 && sum((long)rightward) == 2000000);
}

/* Leaves set errno to their numbers, but for the last few. */
#define LEAVES(f, spawn, call, join, watch)                                                       \
    long a, b;                                                                                    \
    if (x >= 1 << 15) {                                                                           \
        if (x % 1000 == 7) errno = x / 1000;                                                      \
        if (x == 40000) feraiseexcept(FE_DIVBYZERO);                                              \
        return fegetround() == FE_UPWARD;                                                         \
    }                                                                                             \
    watch;                                                                                        \
    spawn(a, f, 2 * x);                                                                           \
    b = call(f, 2 * x + 1);                                                                       \
    join;                                                                                         \
    return a + b;
RECURSION(leaves, LEAVES)

GOAL(disturb)(long x) {
    long was_upward = fegetround() == FE_UPWARD;
    errno = x;
    feraiseexcept(FE_OVERFLOW);
    fesetround(FE_DOWNWARD);
    return was_upward;
}

static void environment(void) {
    fesetround(FE_UPWARD);
    errno = 99;
    assert(fibonacci(15) == 610 && errno == 99);
    assert(leaves(1) == 1 << 15 && errno == 65 && fetestexcept(FE_DIVBYZERO));
    long was_upward;
    GOALS;
    SPAWN(was_upward, disturb, 3);
    fesetround(FE_TOWARDZERO);
    JOIN;
    assert(was_upward && errno == 65 && fetestexcept(FE_OVERFLOW) && fegetround() == FE_TOWARDZERO);
}

static parac_cell cells[100001];

static void new_cells(int count) {
    for (int i = 0; i < count; i++) cells[i] = parac_cell_new();
}

static long value_of(long cell) {
    long value;
    assert(parac_read(cells[cell], &value, sizeof value) == sizeof value); /* read */
    return value;
}

GOAL(pass_on)(long cell) {
    long value = value_of(cell) + 1;
    parac_bind(cells[cell + 1], &value, sizeof value); /* bind */
    return value;
}

static void read_in_process(void *cell) { assert(value_of(ARGUMENT(cell)) == ARGUMENT(cell)); }

/* Each goal waits for one that is spawned after it, and the last for the spawner. */
static void backward(void) {
    static long values[500];
    new_cells(501);
    PARALLEL(2) {
        GOALS;
        PROCESSOR(1, read_in_process, 500);
        for (int i = 500; i--;) SPAWN(values[i], pass_on, i);
        parac_bind(cells[0], &(long){0}, sizeof(long));
        assert(value_of(500) == 500);
        JOIN;
    }
    for (int i = 0; i < 500; i++) assert(values[i] == i + 1);
    for (int i = 0; i <= 500; i++) parac_cell_free(cells[i]);
}

/* More goals than there can be stacks. */
static void forward(void) {
    static long values[100000];
    new_cells(100001);
    parac_bind(cells[0], &(long){0}, sizeof(long));
    GOALS;
    for (int i = 0; i < 100000; i++) SPAWN(values[i], pass_on, i);
    JOIN;
    assert(value_of(100000) == 100000);
}

GOAL(nest)(long depth) {
    long below = 0;
    GOALS;
    if (depth > 0) SPAWN(below, nest, depth - 1);
    JOIN;
    return below + 1;
}

static void nested(void) { assert(nest(2000) == 2001); }

GOAL(where)(long cycles) {
    CHARGE(cycles);
    return parac_self();
}

static void placed(void) {
    long places[64];
    GOALS;
    for (int k = 0; k < parac_count(); k++) SPAWN_ON(k, places[k], where, 3000000);
    JOIN;
    for (int k = 0; k < parac_count(); k++) assert(places[k] == k);
}

static void recurse_in_process(void *k) { assert(fibonacci(18) == 2584 && nest(ARGUMENT(k)) == ARGUMENT(k) + 1); }
static void *recurse_in_thread(void *none) { return recursions(), none; }
static void in_processes(void) {
    on_each(7, recurse_in_process);
    PARALLEL(1) assert(!__parac_walk_3(__parac_found));
}

static void in_threads(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, recurse_in_thread, 0);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
}

static long total;

static void exchange(void *number) {
    long k = ARGUMENT(number), n = parac_count(), halo[128] = {k};
    for (int step = 0; step < 10; step++) {
        parac_send((k + 1) % n, step, halo, sizeof halo);
        parac_send((k + n - 1) % n, ~step, &k, sizeof k);
        parac_receive(~step, halo, sizeof halo);
        assert(halo[0] == (k + 1) % n);
        parac_receive(step, halo, sizeof halo);
        assert(halo[0] == (k + n - 1) % n);
        halo[0] = k;
        CHARGE(300000);
        parac_barrier();
    }
    LOCK(NAME(total)) total += k;
}

static void halo(void) {
    long n = parac_count();
    on_each(n, exchange);
    assert(total == n * (n - 1) / 2);
}

static sluice gate;
static int flag;

/* The later a process is created, the sooner it comes to the lock. */
static void queue_up(void *k) {
    parac_pass(&gate);
    CHARGE(3000000 * (4 - ARGUMENT(k)));
    LOCK(NAME(total)) {
        total = 10 * total + ARGUMENT(k);
        CHARGE(6000000);
    }
    if (ARGUMENT(k) == 1) STORE(flag, 1);
}

static void in_virtual_order(void) {
    PARALLEL(4) {
        for (int k = 1; k < 4; k++) PROCESSOR(k, queue_up, k);
        CHARGE(3000000);
        parac_open(&gate);
        SPIN_UNTIL(LOAD(flag));
    }
    assert(total == 321);
}

static void bound_twice(void) {
    new_cells(2);
    parac_bind(cells[0], &ignored, sizeof ignored);
    parac_bind(cells[1], &ignored, sizeof ignored); /* first */
    pass_on(0);
}

static void never_bound(void) {
    new_cells(2);
    GOALS;
    SPAWN_ON(0, ignored, pass_on, 0); /* spawn */
    JOIN; /* join */
}

static void too_large(void) {
    new_cells(1);
    parac_bind(cells[0], "twelve bytes", 12); /* large */
    value_of(0);
}

static void freed(void) {
    new_cells(1);
    parac_cell_free(cells[0]);
    cells[1] = parac_cell_new();
    value_of(0);
}

static void out_of_range(void) {
    GOALS;
    SPAWN_ON(-1, ignored, where, 0); /* range */
}

int main(int count, char **scenes) {
#define SCENE(name) if (!strcmp(scenes[i], #name)) name(); else
    puts("begun");
    for (int i = 1; i < count; i++) {
        SCENE(recursions) SCENE(large) SCENE(small) SCENE(unbalanced) SCENE(deep) SCENE(environment)
        SCENE(backward) SCENE(forward) SCENE(nested) SCENE(placed) SCENE(in_processes)
        SCENE(in_threads) SCENE(halo) SCENE(in_virtual_order) SCENE(bound_twice) SCENE(never_bound)
        SCENE(too_large) SCENE(freed) SCENE(out_of_range) abort();
    }
}
