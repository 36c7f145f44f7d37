/* Stands between a program and libgfortran's input and output. A link adds it. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void __parac_fortran_turn(void) __attribute__((weak));
void __parac_fortran_process(void *);
int memfd_create(const char *, unsigned);

/* How each of libgfortran's statements starts. */
struct statement { int flags, unit; };

static int is_string(const struct statement *it) { return it->unit == -1 || it->unit == -2; }

static void take_turn(void) {
    if (__parac_fortran_turn) __parac_fortran_turn();
}

#define IN_TURN(name) \
    long __real_##name(long, long, long); \
    long __wrap_##name(long first, long second, long third) { return take_turn(), __real_##name(first, second, third); }

#define TRANSFER(name) \
    void __real_##name(struct statement *); \
    void __wrap_##name(struct statement *it) { \
        if (!is_string(it)) take_turn(), prepare(it); \
        __real_##name(it); \
    }

#if ON_RANKS
/* libgfortran writes to descriptors, but only what an element writes to C's streams goes to the
   host, in order. So there the standard output is a file in memory, which each statement empties. */
void _gfortran_flush_i4(int *unit);
void __real__gfortran_st_write_done(struct statement *);
static pthread_mutex_t forwarding = PTHREAD_MUTEX_INITIALIZER;
static int is_diverted;

static int is_element(void) { return fileno(stdout) < 0; }

static void prepare(const struct statement *it) {
    if (!is_element()) return;
    if (it->unit != 6 && it->unit != 0) {
        fprintf(stderr, "parac: error: a process on another rank uses unit %d, which is the host's\n", it->unit);
        exit(1);
    }
    /* The standard error stays, for the messages of `STOP`. */
    if (it->unit == 0) return;
    pthread_mutex_lock(&forwarding);
    if (!is_diverted) {
        int file = memfd_create("output", 0);
        is_diverted = 1;
        if (file < 0 || dup2(file, 1) < 0) perror("parac: error: no file for a rank's output"), exit(1);
    }
}

void __wrap__gfortran_st_write_done(struct statement *it) {
    int unit = it->unit;
    char text[4096];
    __real__gfortran_st_write_done(it);
    if (unit != 6) return;
    _gfortran_flush_i4(&unit);
    if (!is_element()) return;
    for (long at = 0, bytes; (bytes = pread(1, text, sizeof text, at)) > 0; at += bytes) fwrite(text, 1, bytes, stdout);
    if (ftruncate(1, 0) || lseek(1, 0, SEEK_SET)) abort();
    pthread_mutex_unlock(&forwarding);
}
#else
static void prepare(const struct statement *it) {}
#endif
