/* `spawn` and `join` as macros, lowered as docs/goals.md says, for functions from a long to a long. */

#include <goals.h>
#include <parac.h>

#ifdef SIMULATED
#define CHARGE(cycles) __parac_charge(cycles)
#else
#define CHARGE(cycles) (void)0
#endif

struct call { long argument, *result; };
#define THUNK(name, f) static void name(void *p) { struct call *call = p; *call->result = f(call->argument); }
#define CALL(r, x) &(struct call){(long)(x), &(r)}, sizeof(struct call), __alignof__(struct call), __FILE__, __LINE__

/* A function that may wait. It has one form, and a thunk f_goal. */
#define GOAL(f) static long f(long); THUNK(f##_goal, f) static long f
#define GOALS struct __parac_goals goals; goals.open = 0
#define SPAWN(r, f, x) __parac_spawn_3(&goals, f##_goal, CALL(r, x))
#define SPAWN_ON(k, r, f, x) __parac_spawn_on_3(k, &goals, f##_goal, CALL(r, x))
#define JOIN __parac_join(&goals, __FILE__, __LINE__)

/* A function that never waits. BODY(f, spawn, call, join, watch) is its text. */
#define ORIGINAL_SPAWN(r, f, x) r = f##_original((long)(x))
#define ORIGINAL_CALL(f, x) f##_original((long)(x))
#define WATCHFUL_SPAWN(r, f, x) r = f##_watchful(watch, (long)(x))
#define WATCHFUL_CALL(f, x) f##_watchful(watch, (long)(x))
#define OFFERING_SPAWN(r, f, x) __parac_offer_3(&goals, f##_goal, CALL(r, x))
#define OFFERING_CALL(f, x) f((long)(x))

#define RECURSION(f, BODY)                                                                        \
    static long f(long);                                                                          \
    THUNK(f##_goal, f)                                                                            \
    static long f##_original(long x) { BODY(f, ORIGINAL_SPAWN, ORIGINAL_CALL, , ) }               \
    static long f##_offering(long x) { GOALS; BODY(f, OFFERING_SPAWN, OFFERING_CALL, JOIN, ) }    \
    THUNK(f##_offer, f##_offering)                                                                \
    static __attribute__((__noinline__, __cold__)) long f##_divert(long x) {                      \
        long result;                                                                              \
        __parac_divert_3(f##_offer, f##_goal, &(struct call){x, &result}, __FILE__, __LINE__);    \
        return result;                                                                            \
    }                                                                                             \
    static inline long f##_watchful(struct __parac_watch *watch, long x) {                        \
        BODY(f, WATCHFUL_SPAWN, WATCHFUL_CALL, , if (__parac_must_divert(watch)) return f##_divert(x)) \
    }                                                                                             \
    static long f(long x) {                                                                       \
        struct __parac_watch *watch = __parac_walk_3(__parac_spawned);                                           \
        if (!watch) return f##_original(x);                                                       \
        long result = f##_watchful(watch, x);                                                     \
        __parac_end_walk(watch);                                                                  \
        return result;                                                                            \
    }
