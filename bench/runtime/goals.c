/* Recursion with a spawn at every call, and what a goal costs. With -DSERIAL, the original functions. */

#include "measure.h"
#include "trees.h"
#include <parac.h>

#ifdef SERIAL
#define fibonacci fibonacci_original
#define sum sum_original
static long serial_forest(long trees) {
    long size = 0;
    for (int i = 0; i < trees; i++) size += search_original(child_of(0, i));
    return size;
}
#define forest serial_forest
#endif

#include "recursions.h"

GOAL(nothing)(long x) { return x; }

static void keep(void) {
    for (long i = 0, result; i < REPEATS; i++) {
        GOALS;
        SPAWN(result, nothing, i);
        JOIN;
    }
}

/* What the sender pays, and the receiver's start, which overlap. */
static void dispatch(void) {
    static long results[REPEATS];
    GOALS;
    for (int i = 0; i < REPEATS; i++) SPAWN_ON(1 % parac_count(), results[i], nothing, i);
    JOIN;
}

/* Two goals on one thread take turns, so each read suspends one and resumes the other. */
static parac_cell cells[REPEATS + 1];

GOAL(take_turns)(long first) {
    for (long i = first; i < REPEATS; i += 2) {
        parac_read(cells[i], 0, 0);
        parac_bind(cells[i + 1], 0, 0);
    }
    return 0;
}

static double time_turns(int goals_taking_turns) {
    long results[2];
    GOALS;
    for (int i = 0; i <= REPEATS; i++) cells[i] = parac_cell_new();
    double start = now();
    parac_bind(cells[0], 0, 0);
    if (goals_taking_turns) {
        for (int i = 0; i < 2; i++) SPAWN_ON(0, results[i], take_turns, i);
        JOIN;
    } else {
        for (int i = 0; i < REPEATS; i++) {
            parac_read(cells[i], 0, 0);
            parac_bind(cells[i + 1], 0, 0);
        }
    }
    double time = (now() - start) / REPEATS;
    for (int i = 0; i <= REPEATS; i++) parac_cell_free(cells[i]);
    return time;
}

int main(int count, char **arguments) {
    if (count == 1) return time_recursions(), 0;
    double times[RUNS];
    measure("keep", keep);
    measure("dispatch", dispatch);
    for (int run = 0; run < RUNS; run++) times[run] = time_turns(1) - time_turns(0);
    print_median("switch", times);
}
