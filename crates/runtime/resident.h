/* The runtime's interface for loops that ranks share. This is C89, and needs no preprocessing. */

/* A share is the low and the high end of its steps and of its rows. The body then gets the two
   numbers that lead from the host's addresses to its rank's, and returns 0 if it lacks memory. A
   context holds only numbers and the host's addresses, so any rank can use a copy of it. */
struct __parac_loop {
    long cut, reach, is_forced;
    /* The inner and the outer slope, and then both margins of each sweep. */
    long sweeps;
    const long *margins;
    long context_bytes;
    void (*footprint)(void *, const long *__parac_share, void *__parac_list);
    int (*body)(void *, struct __parac_region *, const long *__parac_share, char *__parac_errno_record);
    void (*merge)(void *, void *__parac_other);
    /* Whether rounds touch the same bytes at any time between the first and the last. */
    long is_steady;
    const char *file;
    int line;
    /* The runtime's own. */
    long history[2];
};

/* The bounds are those of the steps, of the rows and of the busy rows, and then the cycles. */
void __parac_spread_3(struct __parac_loop *, void *, const long *__parac_bounds,
                      char *__parac_errno_record);

/* The numbers are a holder, a usage, whether it is certain, the bytes of a run, and the count and
   the stride of the runs and of the planes. */
void __parac_reach_3(void *__parac_list, char *__parac_start, const long *__parac_numbers);
