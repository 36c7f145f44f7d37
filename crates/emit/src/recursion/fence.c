/* What the checkpoints of a trial need. It is not preprocessed. */

/* Where a walk goes when the trial has failed. `jump` is for __builtin_setjmp. */
struct __parac_escape { void *jump[5]; int *failed; };

/* The bytes that a call may touch. */
struct __parac_fence { struct __parac_escape *escape; int *failed; unsigned long start, bytes; };

/* The copies that run on trial hide these two. */
enum { __parac_is_fenced };
static struct __parac_fence __parac_fence;

static __attribute__((__noinline__, __cold__, __noreturn__)) void __parac_fail(struct __parac_escape *__parac_it) {
    __atomic_store_n(__parac_it->failed, 1, 0);
    __builtin_longjmp(__parac_it->jump, 1);
}

static __inline__ __attribute__((__always_inline__)) void __parac_go_on(struct __parac_fence __parac_it) {
    if (__atomic_load_n(__parac_it.failed, 0)) __parac_fail(__parac_it.escape);
}

static __inline__ __attribute__((__always_inline__)) void __parac_go_on_within(
    struct __parac_fence __parac_it, unsigned long __parac_address) {
    if (__parac_address - __parac_it.start >= __parac_it.bytes) __parac_fail(__parac_it.escape);
}

static __inline__ __attribute__((__always_inline__)) struct __parac_fence __parac_enclose(
    struct __parac_escape *__parac_to, unsigned long __parac_start, unsigned long __parac_end) {
    struct __parac_fence __parac_it = { __parac_to, __parac_to->failed, __parac_start, __parac_end - __parac_start };
    __parac_go_on(__parac_it);
    return __parac_it;
}

/* Makes a call whose record starts with its caller's escape, and gives it one of its own. Nothing
   is live after the jump, since clang does not keep it. */
static __attribute__((__noinline__)) void __parac_attempt(
    struct __parac_escape *__parac_own, void (*__parac_form)(void *, void *), void *__parac_first, void *__parac_call) {
    __parac_own->failed = ((struct __parac_escape *)*(void **)__parac_call)->failed;
    *(void **)__parac_call = __parac_own;
    if (!__builtin_setjmp(__parac_own->jump)) __parac_form(__parac_first, __parac_call);
}
