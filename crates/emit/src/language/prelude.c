/* What lowered PARAC needs besides processes.h. It is not preprocessed. */

void __parac_tasks_1(long, long, void (*)(void *, long, long), void *);
extern long __parac_facts_1[5];
long __parac_find_fact_1(long);
void *__parac_allocate(unsigned long, unsigned long) __asm__("aligned_alloc");
int __parac_print(int, const char *, ...) __asm__("dprintf");
void __parac_exit(int) __asm__("exit") __attribute__((__noreturn__));

/* A body's environment is an array of these. */
union __parac_slot { long integer; void *pointer; float single; double real; };

static __inline__ void __parac_stop(const char *file, int line, const char *why) {
    __parac_print(2, "parac: %s:%d: %s\n", file, line, why);
    __parac_exit(1);
}

static __inline__ void *__parac_copy(const void *from, unsigned long bytes, unsigned long alignment,
                                     const char *file, int line) {
    void *copy = __parac_allocate(alignment, (bytes / alignment + 1) * alignment);
    if (!copy) __parac_stop(file, line, "out of memory for a process's own copy of an array");
    return __builtin_memcpy(copy, from, bytes);
}

/* Several variables may guard one `parallel`, and the first to end closes it. */
static __inline__ void __parac_close(struct __parac_parallel ***guard) {
    if (**guard) __parac_parallel_end_1(**guard);
    **guard = 0;
}

/* The iterations of a loop that starts before its bound, whose last value is `distance` away. */
static __inline__ long __parac_trips(unsigned long distance, long stride, const char *file, int line) {
    if (stride <= 0) __parac_stop(file, line, "the step of this parallel_for does not lead to its bound");
    return distance / stride + 1;
}

struct __parac_loop { void (*body)(void *, long, long); void *environment; long count, chunk; };

static __inline__ void __parac_iteration(void *context, long index) {
    struct __parac_loop *loop = context;
    long first = index * loop->chunk, left = loop->count - first;
    loop->body(loop->environment, first, first + (left < loop->chunk ? left : loop->chunk));
}

static __inline__ void __parac_chunk(void *context, long worker, long index) {
    __parac_iteration(context, index);
}

/* Sixteen chunks a thread let the quick ones take work from the slow. */
static __inline__ void __parac_run_chunks(struct __parac_loop *loop) {
    long threads = __atomic_load_n(&__parac_facts_1[0], 0);
    if (!threads) threads = __parac_find_fact_1(0);
    loop->chunk = loop->count / (threads * 16) + 1;
    __parac_tasks_1((loop->count + loop->chunk - 1) / loop->chunk, threads, __parac_chunk, loop);
}
