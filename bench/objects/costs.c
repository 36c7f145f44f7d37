/* What an object costs on one thread: prints a name and a number on each line. */

#include <parac.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CALLS = 2000000, RING = 1000, OBJECTS = 1000000, TRIES = 7 };

struct link { parac_oid next; long sum; };

static void add(parac_oid self, void *state, const void *args) {
    ((struct link *)state)->sum += *(const long *)args;
}

static void point(parac_oid self, void *state, const void *args) {
    ((struct link *)state)->next = *(const parac_oid *)args;
}

static void pass(parac_oid self, void *state, const void *args) {
    long left = *(const long *)args - 1;
    if (left > 0) parac_call(((struct link *)state)->next, pass, &left, sizeof left);
}

static parac_oid ring[RING];

static void from_main(void) {
    for (long i = 0; i < CALLS; i++) parac_call(ring[i % RING], add, &i, sizeof i);
}

static void from_methods(void) { parac_call(ring[0], pass, &(long){ CALLS }, sizeof(long)); }

static void from_each(void) {
    for (long i = 0; i < CALLS / RING; i++) parac_each(0, add, &i, sizeof i);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void time_calls(const char *name, void (*make)(void)) {
    double best = 1e9;
    for (int try = 0; try < TRIES; try++) {
        double start = seconds();
        make();
        parac_quiet();
        double time = seconds() - start;
        if (time < best) best = time;
    }
    printf("%s %.1f\n", name, best / CALLS * 1e9);
}

static long peak_bytes(void) {
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kilobytes) != 1) {}
    fclose(status);
    return kilobytes * 1024;
}

/* With an argument, the growth of the peak resident set for objects whose state has that size. */
int main(int argc, char **argv) {
    parac_quiet();
    if (argc > 1) {
        long size = atol(argv[1]), before = peak_bytes();
        for (long i = 0; i < OBJECTS; i++) parac_new(0, NULL, size);
        parac_quiet();
        printf("bytes %.1f\n", (double)(peak_bytes() - before) / OBJECTS - size);
        return 0;
    }
    for (int i = 0; i < RING; i++) ring[i] = parac_new(0, NULL, sizeof(struct link));
    for (int i = 0; i < RING; i++) parac_call(ring[i], point, &ring[(i + 1) % RING], sizeof *ring);
    time_calls("main", from_main);
    time_calls("method", from_methods);
    time_calls("each", from_each);
}
