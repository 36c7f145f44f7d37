/* Goes into each timed file, after the preprocessor. profiler.c has the same `struct`. */
struct __parac_site { volatile long running; long entries, trips, samples; };
static struct __parac_site __parac_table[__parac_sites + 1];
void __parac_profile_table(int, struct __parac_site *, int);

__attribute__((__constructor__)) static void __parac_list_table(void) {
    __parac_profile_table(__parac_file, __parac_table, __parac_sites);
}

struct __parac_visit { struct __parac_site *site; long running, trips; };

static __inline__ __attribute__((__always_inline__)) struct __parac_visit __parac_enter(int at) {
    struct __parac_visit visit;
    visit.site = __parac_table + at;
    visit.running = visit.site->running;
    visit.trips = 0;
    visit.site->running = 1;
    visit.site->entries++;
    return visit;
}

static __inline__ __attribute__((__always_inline__)) void __parac_leave(struct __parac_visit *visit) {
    visit->site->running = visit->running;
    visit->site->trips += visit->trips;
}
