/* Tells whether a loop's choices are hard to predict. It is not preprocessed. The accesses are atomic
   only for ThreadSanitizer, to which each task of a thread is a thread. */

/* `choices` has a bit for each, behind a leading 1. The next `left` runs of the loop keep their branch. */
struct __parac_sample { unsigned long choices; int left, span, trust; };

/* The choices so far, or 0 if the loop is to keep its branch. */
static __inline__ __attribute__((__always_inline__)) unsigned long __parac_resume(struct __parac_sample *it) {
    int left = __atomic_load_n(&it->left, 0);
    unsigned long choices;
    if (left) return __atomic_store_n(&it->left, left - 1, 0), 0;
    choices = __atomic_load_n(&it->choices, 0);
    return choices ? choices : 1;
}

/* Whether 47 choices often differ from those a fixed distance before, as they would not in runs or
   in a short pattern. */
static __inline__ int __parac_differ(unsigned long choices, int distance) {
    return __builtin_popcountl((choices ^ choices >> distance) << 17) >= 14;
}

/* Gives the start of the next sample, or 0. A few orderly samples among erratic ones are chance. */
static __attribute__((__noinline__, __unused__)) unsigned long __parac_judge(struct __parac_sample *it, unsigned long choices) {
    int trust = __atomic_load_n(&it->trust, 0), span = __atomic_load_n(&it->span, 0);
    if (__parac_differ(choices, 1) && __parac_differ(choices, 12) && __parac_differ(choices, 16)) {
        trust += trust < 3;
        span /= 2;
    } else if (trust) {
        trust--;
    } else {
        span = span < 2048 ? 2 * span + 1 : span;
        __atomic_store_n(&it->left, span, 0);
        choices = 0;
    }
    __atomic_store_n(&it->trust, trust, 0);
    __atomic_store_n(&it->span, span, 0);
    return choices != 0;
}

/* Whether the next round goes without its branch. If so, `choices` has room for one more. */
static __inline__ __attribute__((__always_inline__)) int __parac_is_erratic(struct __parac_sample *it, unsigned long *choices) {
    return __builtin_expect((long)*choices >= 0, 1) || (*choices = __parac_judge(it, *choices));
}
