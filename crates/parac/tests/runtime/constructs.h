/* PARAC's statements as macros, so that C can use the runtime as lowered code does. */

#include <parac.h>
#include <processes.h>

#define LOAD(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define STORE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELEASE)

#define PARALLEL(n)                                                                               \
    for (struct __parac_parallel region, *open = (__parac_parallel_begin_3(&region, n, __FILE__, __LINE__), &region); \
         open; __parac_parallel_end_3(open), open = 0)

/* The body gets the address of its own copy of the long. */
#define PROCESSOR(k, body, value) __parac_processor_3(k, body, &(long){value}, 8, 8, __FILE__, __LINE__)
#define ARGUMENT(copy) (*(long *)(copy))

#define NAME(x) {&(x), sizeof(x)}
#define LOCK(...)                                                                                 \
    for (struct __parac_name names[] = {__VA_ARGS__}, *first = names; first; first = 0)           \
        for (struct __parac_lock lock, *held = (__parac_lock_3(&lock, names, sizeof names / sizeof *names, __FILE__, __LINE__), &lock); \
             held; __parac_unlock_3(held), held = 0)

#define SPIN_UNTIL(condition) for (unsigned turns = 0; !(condition);) __parac_spin_3(&turns, __FILE__, __LINE__)
#define PARALLEL_FOR(count, body, context) __parac_parallel_for_3(count, body, context, __FILE__, __LINE__)

/* One process on each of n processors, each given its number. */
static inline void on_each(long n, void (*body)(void *)) {
    PARALLEL(n) for (long k = 0; k < n; k++) PROCESSOR(k, body, k);
}
