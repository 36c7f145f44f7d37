/* What lowered goals and parallel recursion call. Like processes.h, this is C89 with GNU attributes,
   needs no preprocessing, and ends each linked name in the version of the interface. A
   `const char *, int` pair is a file and a line for error reports; the text must be static.
   docs/goals.md shows the code that goes around these calls. */

/* The goals of one function call. Set `open` to 0 before the first spawn. It must not move, and must
   be joined on every way out, which suits __attribute__((__cleanup__)). */
struct __parac_goals { long open; long opaque[23]; };

/* spawn f(x): the arguments are copied before this returns, to an address with the given alignment,
   and the body gets the copy. It may wait. It has its own errno and the spawner's floating-point
   modes, and its flags are raised at the join. */
void __parac_spawn_3(struct __parac_goals *, void (*)(void *), const void *__parac_arguments,
                     long __parac_bytes, long __parac_alignment, const char *, int);
/* spawn(k) f(x). */
void __parac_spawn_on_3(long __parac_k, struct __parac_goals *, void (*)(void *),
                        const void *__parac_arguments, long __parac_bytes, long __parac_alignment,
                        const char *, int);
/* A call that never waits, in the offering form of a function. After the join, errno is as if each
   call had been made where it was offered. Until then the function must not read or clear errno. */
void __parac_offer_3(struct __parac_goals *, void (*)(void *), const void *__parac_arguments,
                     long __parac_bytes, long __parac_alignment, const char *, int);

void __parac_join_3(struct __parac_goals *, const char *, int);
/* The goals may be used again afterwards. */
static __inline__ __attribute__((__always_inline__, __unused__)) void __parac_join(
    struct __parac_goals *__parac_these, const char *__parac_file, int __parac_line) {
    if (__parac_these->open) __parac_join_3(__parac_these, __parac_file, __parac_line);
}

/* A walk is one call of the watchful form of a function that never waits. */
struct __parac_watch { unsigned long limit, walks; };

/* Whether the source spawns the calls, or parac has found them. */
enum { __parac_spawned, __parac_found };

/* Begins a walk. Null means that the original function must run instead. */
struct __parac_watch *__parac_walk_3(int __parac_origin);
static __inline__ __attribute__((__always_inline__, __unused__)) void __parac_end_walk(
    struct __parac_watch *__parac_w) {
    /* Atomic only for ThreadSanitizer, to which each task of this thread is a thread. */
    __atomic_store_n(&__parac_w->walks, __atomic_load_n(&__parac_w->walks, 0) - 1, 0);
}

/* Whether the watchful form must divert this call: a thread wants work, or the stack is deep. */
static __inline__ __attribute__((__always_inline__, __unused__)) int __parac_must_divert(
    struct __parac_watch *__parac_w) {
    unsigned long __parac_here = (unsigned long)__builtin_dwarf_cfa();
    return __builtin_expect(__parac_here < *(volatile unsigned long *)&__parac_w->limit, 0);
}

/* Makes the call, by one of two functions that take its arguments and store its result: the first
   runs the offering form, and the second the entry. */
void __parac_divert_3(void (*__parac_offering)(void *), void (*__parac_entry)(void *),
                      void *__parac_call, const char *, int);

/* Only code that is built for the simulator charges its work, in the cost model's cycles. */
extern unsigned long __parac_cycles_3;
static __inline__ __attribute__((__always_inline__, __unused__)) void __parac_charge(unsigned long __parac_n) {
    __parac_cycles_3 += __parac_n;
}
