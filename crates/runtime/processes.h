/* What lowered PARAC and run-time checks call. Like abi.h, this is C89 with GNU attributes, needs no
   preprocessing, and ends each linked name in the version of the interface. Nothing here disturbs
   errno. A `const char *, int` pair is a file and a line for error reports; the text must be static.
   Storage that is passed in need not be initialized, except where a comment says so. */

/* parallel(n) { ... }: the body runs in place, between begin and end. End waits for all of its
   processes. It must be called on every way out, and suits __attribute__((__cleanup__)). */
struct __parac_parallel { long opaque[64]; };
void __parac_parallel_begin_3(struct __parac_parallel *, long __parac_n, const char *, int);
void __parac_parallel_end_3(struct __parac_parallel *);

/* processor(k) { ... }: a new process in the caller's innermost parallel, which for a process is
   the one that it belongs to. The environment is copied before this returns, to an address with
   the given alignment, and the body gets the copy, which it may write. With no bytes it may be null. */
void __parac_processor_3(long __parac_k, void (*)(void *), const void *__parac_environment,
                         long __parac_bytes, long __parac_alignment, const char *, int);

/* lock(a, b) { ... }: fill in `start` and `bytes` of one name for each operand. Locks exclude each
   other when any of their bytes overlap, so an array excludes its elements. All names are taken at
   once; they may repeat, and the process may hold them already. The lock and the names must stay in
   place until unlock, which suits __attribute__((__cleanup__)). */
struct __parac_name { const volatile void *start; long bytes; long opaque[6]; };
struct __parac_lock { long opaque[4]; };
void __parac_lock_3(struct __parac_lock *, struct __parac_name *, long __parac_count, const char *, int);
void __parac_unlock_3(struct __parac_lock *);

/* parallel_for, when its body may lock, wait, send, or call what parac cannot see. (Any other is a
   job for __parac_tasks_3.) Calls the body with each index below the count, and returns when all
   have finished. The context is shared. An iteration that waits lets the later ones run. Iterations
   have the caller's parac_self, mailbox and floating-point modes, and hand back their flags. */
void __parac_parallel_for_3(long __parac_count, void (*)(void *, long __parac_index), void *,
                            const char *, int);

/* Each iteration of a loop in PARAC code calls one of the three functions below. All of them run
   interrupt handlers. Loads and stores of common integers and pointers are the caller's business:
   __atomic_load_n with __ATOMIC_ACQUIRE, and __atomic_store_n with __ATOMIC_RELEASE. */
extern int __parac_attention_3;
void __parac_attend_3(void) __attribute__((__cold__));
void __parac_yield_3(void);

/* For a loop whose exit does not depend on other processes: a load and a branch. */
static __inline__ __attribute__((__always_inline__, __unused__)) void __parac_poll(void) {
    if (__builtin_expect(__atomic_load_n(&__parac_attention_3, 0), 0)) __parac_attend_3();
}

/* For a loop that does work, and whose exit depends on a common location: now and then it lets
   others run. The count is a local variable, set to 0 at the start of the function or of the loop. */
static __inline__ __attribute__((__always_inline__, __unused__)) void __parac_share(unsigned *__parac_turns) {
    if (__builtin_expect(++*__parac_turns % 256 == 0, 0)) __parac_yield_3(); else __parac_poll();
}

/* For a loop that only waits, as `while (!flag);` does: it lets others run at once, and when the
   wait grows long, it naps. The count is a local variable, set to 0 before each run of the loop. */
void __parac_spin_3(unsigned *__parac_turns, const char *, int);

/* -fparac-mpi. A process or a goal that may run on another rank has a plan in the section
   "parac_plans", which lists the variables that it shares. None of them holds a pointer. A steady one
   does not change while it runs. A copied one is its own, in a block from malloc. */
enum { __parac_copied, __parac_steady, __parac_read, __parac_written };
struct __parac_datum {
    /* If this is null, the variable's address is in one slot of the process's environment, and `bytes`
       is the slot that has its size. */
    const volatile void *global;
    long bytes, slot, use;
    /* A byte for each word, with a bit for each byte that continues a number. It repeats after
       `period` words, and is 0 from `length` on. */
    const char *glue;
    long length, period;
};
struct __parac_plan {
    void (*body)(void *);
    const struct __parac_datum *data;
    long count;
    /* A goal's arguments start with its function and, if it has a result, that one's address. */
    long call_bytes, result_bytes;
    /* Whether it uses its processor's mailbox, barrier or interrupts. */
    long is_attached;
};
/* Right after begin: puts processor k on rank k modulo their number. Only the pinned processors, which
   stay on the host, may get processes with other bodies than these. */
void __parac_place_on_ranks_3(void (*const *__parac_bodies)(void *), long __parac_count, const long *__parac_pinned,
                      long __parac_pins);
/* Unless its low two bits are 0, a load or store of a common word must call await, and look again if
   that returns 1. So must a load during which it has changed. */
extern unsigned __parac_gate_3;
int __parac_await_gate_3(void) __attribute__((__cold__));

/* -fparac-check. A constructor of each checked file calls checks_on, which reads PARAC_CHECK and
   turns on the runtime's own check, for messages never received. */
void __parac_checks_on_3(void);

enum { __parac_out_of_bounds, __parac_integer_division_by_zero, __parac_integer_overflow,
       __parac_float_division_by_zero, __parac_float_overflow, __parac_float_invalid,
       __parac_false_fact };
/* An error leaves C's behaviour undefined. After a warning, it is well defined. */
enum { __parac_warning, __parac_error };

/* Reports a failed check, from any thread, naming the process. If PARAC_CHECK says `count` or
   `ignore` for this severity it returns, and the caller must go on without faulting. `what` is static
   text from the source, such as the array's name, or null. The index and the extent are shown only
   for __parac_out_of_bounds. */
void __parac_check_failed_3(int __parac_kind, int __parac_severity, const char *, int,
                            const char *__parac_what, long __parac_index, long __parac_extent)
    __attribute__((__cold__));
