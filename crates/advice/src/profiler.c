/* Samples which sites are running, collects the watched loops' dependences, and reports at exit. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

struct site { volatile long running; unsigned long entries, trips, samples; };
struct table { int file, count; struct site *sites; struct table *next; };
struct clash { int is_used, file, loop, first, second; };

enum { CLASHES = 1 << 14 };
static struct table *volatile tables;
static struct clash clashes[CLASHES];
static struct ending { int file, loop; struct ending *next; } *endings;
static long samples;
static pid_t owner;
static char report_path[4096];

static void sample(int signal) {
    (void)signal;
    samples++;
    for (struct table *table = tables; table; table = table->next)
        for (struct site *site = table->sites; site < table->sites + table->count; site++)
            site->samples += site->running != 0;
}

void __parac_profile_table(int file, struct site *sites, int count) {
    struct table *table = malloc(sizeof *table);
    if (!table) abort();
    *table = (struct table){ file, count, sites, tables };
    tables = table;
    struct sigaction action = { .sa_handler = sample, .sa_flags = SA_RESTART };
    struct itimerval period = { { 0, 1000 }, { 0, 1000 } };
    sigaction(SIGPROF, &action, 0);
    setitimer(ITIMER_PROF, &period, 0);
}

/* A pair that finds its few slots taken is dropped: by then there are plenty to show. */
void __parac_profile_clash(int file, int loop, int first, int second) {
    unsigned home = ((file * 31u + loop) * 8191u + first) * 127u + second;
    for (unsigned step = 0; step < 8; step++) {
        struct clash *slot = &clashes[(home + step) % CLASHES];
        if (!slot->is_used) *slot = (struct clash){ 1, file, loop, first, second };
        if (slot->file == file && slot->loop == loop && slot->first == first && slot->second == second) return;
    }
}

void __parac_profile_enough(int file, int loop) {
    struct ending *ending = malloc(sizeof *ending);
    if (!ending) abort();
    *ending = (struct ending){ file, loop, endings };
    endings = ending;
}

__attribute__((constructor(101))) static void start(void) {
    owner = getpid();
    /* Beside that file, which any runtime in the program writes. */
    const char *stats = getenv("PARAC_STATS");
    if (stats) snprintf(report_path, sizeof report_path, "%s.profile", stats);
}

__attribute__((destructor(101))) static void report(void) {
    FILE *out = getpid() == owner && *report_path ? fopen(report_path, "w") : 0;
    if (!out) return;
    long microseconds = clock();
    fprintf(out, "run %ld\n", microseconds);
    for (struct table *table = tables; table; table = table->next)
        for (struct site *site = table->sites; site < table->sites + table->count; site++)
            if (site->entries)
                fprintf(out, "site %d %ld %lu %lu %lu\n", table->file, (long)(site - table->sites),
                        samples ? site->samples * microseconds / samples : 0, site->entries, site->trips);
    for (struct clash *it = clashes; it < clashes + CLASHES; it++)
        if (it->is_used) fprintf(out, "clash %d %d %d %d\n", it->file, it->loop, it->first, it->second);
    for (struct ending *it = endings; it; it = it->next) fprintf(out, "enough %d %d\n", it->file, it->loop);
    fclose(out);
}
