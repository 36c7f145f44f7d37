/* Preloaded into one run of `parac verify`, to find the output that comes from a clock.
 *
 * Every clock runs three times as fast and jumps ahead at each reading, so no duration prints as it
 * did in another run, however coarsely. The C library's clocks do not call each other, so each has
 * its own function here. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const long SECOND = 1000000000, JUMP = 1371717171;
static long start, readings;

static long now(void)
{
    struct timespec time;
    REAL(clock_gettime)(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Nanoseconds by which this reading is ahead. */
static long lead(void)
{
    if (!start)
        start = now();
    return 2 * (now() - start) + __atomic_add_fetch(&readings, 1, __ATOMIC_RELAXED) * JUMP;
}

/* The first time of day is true: it may seed a generator, whose results are no timings. */
static long lead_of_date(void)
{
    static int dates;
    long ahead = lead();
    return __atomic_exchange_n(&dates, 1, __ATOMIC_RELAXED) ? ahead : 0;
}

static void advance(struct timeval *time, long ahead)
{
    long microseconds = time->tv_usec + ahead / 1000;
    time->tv_sec += microseconds / 1000000;
    time->tv_usec = microseconds % 1000000;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (REAL(clock_gettime)(clock, time))
        return -1;
    long nanoseconds = time->tv_nsec + (clock == CLOCK_REALTIME ? lead_of_date() : lead());
    time->tv_sec += nanoseconds / SECOND;
    time->tv_nsec = nanoseconds % SECOND;
    return 0;
}

int timespec_get(struct timespec *time, int base)
{
    return base == TIME_UTC && !clock_gettime(CLOCK_REALTIME, time) ? base : 0;
}

int gettimeofday(struct timeval *time, void *zone)
{
    struct timeval *volatile given = time;
    int failed = REAL(gettimeofday)(time, zone);
    if (!failed && given)
        advance(time, lead_of_date());
    return failed;
}

time_t time(time_t *copy)
{
    time_t seconds = REAL(time)(NULL) + lead_of_date() / SECOND;
    return copy ? *copy = seconds : seconds;
}

clock_t clock(void) { return REAL(clock)() + lead() / (SECOND / CLOCKS_PER_SEC); }

clock_t times(struct tms *spent)
{
    clock_t ticks = REAL(times)(spent), ahead = lead() / (SECOND / sysconf(_SC_CLK_TCK));
    if (spent) {
        spent->tms_utime += ahead;
        spent->tms_stime += ahead;
    }
    return ticks + ahead;
}

/* Threads use more memory and switch more often, so those counts are made to vary as well. */
int getrusage(__rusage_who_t who, struct rusage *usage)
{
    if (REAL(getrusage)(who, usage))
        return -1;
    advance(&usage->ru_utime, lead());
    advance(&usage->ru_stime, lead());
    usage->ru_maxrss *= 3;
    usage->ru_minflt += readings;
    usage->ru_nvcsw += readings;
    usage->ru_nivcsw += readings;
    return 0;
}
