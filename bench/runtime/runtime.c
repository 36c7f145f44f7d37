/* Calls the runtime as lowered PARAC does. */

#include "constructs.h"
#include "measure.h"
#include <abi.h>
#include <sys/resource.h>
#include <unistd.h>

static void nothing(void *copy) {}

static void regions(void) {
    for (int i = 0, threads = parac_count(); i < REPEATS; i++) on_each(threads, nothing);
}

/* In OpenMP's region every thread takes part. Here an idle thread may run another's process, unless
   they wait for each other. */
static void meet(void *copy) { parac_barrier(); }
static void regions_on_all_threads(void) {
    for (int i = 0, threads = parac_count(); i < REPEATS; i++) on_each(threads, meet);
}

static void iteration(void *context, long worker, long index) {}
static void loops(void) {
    for (int i = 0, threads = parac_count(); i < REPEATS; i++) __parac_tasks_3(threads, threads, iteration, 0);
}

static void pass_barriers(void *copy) {
    for (int i = 0; i < REPEATS; i++) parac_barrier();
}
static void barriers(void) { on_each(parac_count(), pass_barriers); }

static void bounce(void *copy) {
    for (long i = 0, value = 0, self = ARGUMENT(copy); i < REPEATS; i++) {
        if (self == 0) parac_send(1, 0, &value, sizeof value);
        parac_receive(0, &value, sizeof value);
        if (self == 1) parac_send(0, 0, &value, sizeof value);
    }
}
static void round_trips(void) { on_each(2, bounce); }

/* Receives the messages of a mailbox that stays this full. Only the receiving is timed. */
static void receiving(const char *name, long waiting, long stride) {
    enum { BATCH = 5 };
    double times[RUNS];
    PARALLEL(1) {
        long value, id = 0, ids[BATCH];
        for (long i = 0; i < waiting; i++) parac_send(0, i, &i, sizeof i);
        for (int run = 0; run < RUNS; run++) {
            times[run] = 0;
            for (int batch = 0; batch < REPEATS / BATCH; batch++) {
                for (int i = 0; i < BATCH; i++) ids[i] = id = (id + stride) % waiting;
                double before = now(), start = now();
                for (int i = 0; i < BATCH; i++) parac_receive(ids[i], &value, sizeof value);
                times[run] += (now() - start - (start - before)) / REPEATS;
                for (int i = 0; i < BATCH; i++) parac_send(0, ids[i], &value, sizeof value);
            }
        }
    }
    print_median(name, times);
}

static long total;
static void add(void *copy) { LOCK(NAME(total)) total += ARGUMENT(copy); }

static void once(const char *name, long processes, void (*body)(void *)) {
    double start = now();
    on_each(processes, body);
    printf("%s %.1f\n", name, (now() - start) / 1e6);
}

static double processor_milliseconds(void) { return clock() * 1e3 / CLOCKS_PER_SEC; }

static sluice awake;
static void doze(void *copy) {
    if (ARGUMENT(copy) == 0) sleep(1), parac_open(&awake);
    parac_pass(&awake);
}

int main(void) {
    struct rusage usage;
    once("million_ms", 1000000, add);
    getrusage(RUSAGE_SELF, &usage);
    printf("million_mb %.1f\n", usage.ru_maxrss / 1024.0);
    measure("region", regions);
    measure("region_on_all", regions_on_all_threads);
    measure("loop", loops);
    measure("barrier", barriers);
    measure("round_trip", round_trips);
    receiving("among_few", 10, 7);
    receiving("among_many", 100000, 1);
    receiving("among_many_scattered", 100000, 61803);
    once("waiting_ms", 10000, meet);
    double before = processor_milliseconds();
    on_each(parac_count(), doze);
    printf("idle_ms %.1f\n", processor_milliseconds() - before);
}
