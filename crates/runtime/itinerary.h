/* The runtime's interface for statements on ranks. This is C89, and needs no preprocessing. */

/* Bytes that a statement may touch. Their base is found by starting at the slots, and for each hop
   loading the pointer at its offset. `to` is the largest long for all of the base's object. */
struct __parac_need { long usage, holder, size, from, to, hops, offsets[4]; };

/* `count` is negative for a statement that stays on the host. */
struct __parac_errand { long processor, count; const struct __parac_need *needs; };

struct __parac_itinerary {
    long count, is_forced;
    const struct __parac_turn *turns;
    /* In the order of the source. */
    const struct __parac_errand *errands;
    void (*body)(void *, long __parac_worker, long __parac_task);
    /* The size of the body's context, and the offsets of the pointers in it. */
    long context_bytes, pointer_count;
    const long *pointers;
    /* The runtime's own. */
    long history[2];
};

/* Runs the statements, or returns 0 if they are better left to the host's threads. The first slots
   hold each one's cycles, or 0 if it must stay this time. */
int __parac_itinerary_3(struct __parac_itinerary *, long __parac_threads, void *, char *__parac_slots);
