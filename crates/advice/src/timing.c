/* Goes into each timed file, after the preprocessor. profiler.c has the same `struct`. */
struct __parac_site { volatile long running; unsigned long entries, trips, samples; };
static struct __parac_site __parac_table[__parac_sites + 1];
void __parac_profile_table(int, struct __parac_site *, int);

/* No pointer leads to these, so the compiler may keep them in registers all through a nest. */
static unsigned long __parac_entries[__parac_sites + 1], __parac_trips[__parac_sites + 1];

__attribute__((__constructor__)) static void __parac_list_table(void) {
    __parac_profile_table(__parac_file, __parac_table, __parac_sites);
}

__attribute__((__destructor__(102))) static void __parac_hand_over_counts(void) {
    int at;
    for (at = 0; at < __parac_sites; at++)
        __parac_table[at].entries = __parac_entries[at], __parac_table[at].trips = __parac_trips[at];
}

/* How a site shows that it runs. Plain stores wait for nothing, but only a sum can nest. */
enum { __parac_unmarked, __parac_stored, __parac_summed };

struct __parac_visit { int at, mark; unsigned long trips; };

static __inline__ __attribute__((__always_inline__)) struct __parac_visit __parac_enter(int at, int mark) {
    struct __parac_visit visit;
    visit.at = at, visit.mark = mark, visit.trips = 0;
    __parac_entries[at]++;
    if (mark) __parac_table[at].running = mark == __parac_summed ? __parac_table[at].running + 1 : 1;
    return visit;
}

static __inline__ __attribute__((__always_inline__)) void __parac_leave(struct __parac_visit *visit) {
    int at = visit->at, mark = visit->mark;
    __parac_trips[at] += visit->trips;
    if (mark) __parac_table[at].running = mark == __parac_summed ? __parac_table[at].running - 1 : 0;
}
