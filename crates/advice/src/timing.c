/* Goes into each timed file, after the preprocessor. profiler.c has the same `struct`.
   A visit costs two additions: `left` counts the trips, and in its top 16 bits the exits. */
struct __parac_site { unsigned long entered, left, samples; };
static struct __parac_site __parac_table[__parac_sites + 1];
void __parac_profile_table(int, struct __parac_site *, int);

__attribute__((__constructor__)) static void __parac_list_table(void) {
    __parac_profile_table(__parac_file, __parac_table, __parac_sites);
}

struct __parac_visit { struct __parac_site *site; unsigned long trips; };

/* The empty `asm` makes the sum reach memory here, as `volatile` would at three times the cost. */
static __inline__ __attribute__((__always_inline__)) struct __parac_visit __parac_enter(int at) {
    struct __parac_visit visit;
    visit.site = __parac_table + at;
    visit.trips = 1UL << 48;
    visit.site->entered++;
    __asm__ __volatile__("" : "+m"(visit.site->entered));
    return visit;
}

static __inline__ __attribute__((__always_inline__)) void __parac_leave(struct __parac_visit *visit) {
    visit->site->left += visit->trips;
    __asm__ __volatile__("" : "+m"(visit->site->left));
}
