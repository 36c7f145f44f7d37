/* What lowered PARAC needs besides processes.h. It is not preprocessed. */

void __parac_tasks_3(long, long, void (*)(void *, long, long), void *);
extern long __parac_facts_3[5];
long __parac_find_fact_3(long);
void *__parac_allocate(unsigned long, unsigned long) __asm__("aligned_alloc");
int __parac_print(int, const char *, ...) __asm__("dprintf");
int *__parac_errno_address(void) __asm__("__errno_location");
int __parac_let_others_run(void) __asm__("sched_yield");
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
    if (**guard) __parac_parallel_end_3(**guard);
    **guard = 0;
}

/* The iterations of a loop that starts before its bound, whose last value is `distance` away. */
static __inline__ long __parac_trips(unsigned long distance, long stride, const char *file, int line) {
    if (stride <= 0) __parac_stop(file, line, "the step of this parallel_for does not lead to its bound");
    return distance / stride + 1;
}

/* The `in_order` blocks that a chunk has met: each is its function, its count of slots, and those. */
struct __parac_log { union __parac_slot *slots; long used, room; };

struct __parac_marked_loop {
    void (*body)(void *, long, long, struct __parac_marked_loop *, struct __parac_log *);
    void *environment;
    long count, defers;
    /* The iterations in a chunk, and the first of the round that is running. */
    long chunk, base;
    struct __parac_log *logs;
    /* The end of the last chunk that has set errno, and to what. */
    long failed;
    int error, held;
    /* For each `in_turn` block, the iteration whose turn it is. Then a round's next and its length. */
    long *turns, blocks, next, round;
};

static __inline__ void __parac_hold(struct __parac_marked_loop *loop) {
    while (__atomic_exchange_n(&loop->held, 1, 2)) __parac_let_others_run();
}

static __inline__ void __parac_drop(struct __parac_marked_loop *loop) { __atomic_store_n(&loop->held, 0, 3); }

static __inline__ union __parac_slot __parac_peek(struct __parac_marked_loop *loop, union __parac_slot *slot) {
    union __parac_slot seen;
    __parac_hold(loop);
    seen = *slot;
    __parac_drop(loop);
    return seen;
}

static __inline__ void *__parac_had(void *memory, const char *file, int line) {
    if (!memory) __parac_stop(file, line, "out of memory for the in_order blocks of a parallel_for");
    return memory;
}

static __inline__ void __parac_defer(struct __parac_log *log, void (*block)(void *), const union __parac_slot *slots,
                                     long count, const char *file, int line) {
    union __parac_slot *entry;
    if (log->used + count + 2 > log->room) {
        log->room = 2 * (log->used + count + 2);
        log->slots = __parac_had(__builtin_realloc(log->slots, log->room * sizeof *slots), file, line);
    }
    entry = log->slots + log->used;
    entry[0].pointer = (void *)block;
    entry[1].integer = count;
    __builtin_memcpy(entry + 2, slots, count * sizeof *slots);
    log->used += count + 2;
}

static __inline__ void __parac_iteration(void *context, long index) {
    struct __parac_marked_loop *loop = context;
    long first = loop->base + index * loop->chunk, left = loop->count - first;
    long last = first + (left < loop->chunk ? left : loop->chunk);
    struct __parac_log log = { 0, 0, 0 };
    int *error = __parac_errno_address(), before = *error;
    if (loop->defers) log = loop->logs[index];
    *error = 0;
    loop->body(loop->environment, first, last, loop, &log);
    if (*error) {
        __parac_hold(loop);
        if (last > loop->failed) loop->failed = last, loop->error = *error;
        __parac_drop(loop);
    }
    *error = before;
    if (loop->defers) loop->logs[index] = log;
}

static __inline__ void __parac_chunk(void *context, long worker, long index) {
    __parac_iteration(context, index);
}

static __inline__ void __parac_open_logs(struct __parac_marked_loop *loop, long count, const char *file, int line) {
    if (loop->defers) loop->logs = __parac_had(__builtin_calloc(count + 1, sizeof *loop->logs), file, line);
}

/* After a round: leaves errno as its last chunk did, and runs and forgets its blocks. */
static __inline__ void __parac_settle(struct __parac_marked_loop *loop, long chunks) {
    long index, at;
    if (loop->failed > loop->base) *__parac_errno_address() = loop->error;
    for (index = 0; loop->defers && index < chunks; loop->logs[index++].used = 0) {
        struct __parac_log log = loop->logs[index];
        for (at = 0; at < log.used; at += 2 + log.slots[at + 1].integer)
            ((void (*)(void *))log.slots[at].pointer)(log.slots + at + 2);
    }
}

static __inline__ void __parac_close_logs(struct __parac_marked_loop *loop, long count) {
    while (loop->defers && count) __builtin_free(loop->logs[--count].slots);
    __builtin_free(loop->logs);
}

static __inline__ long __parac_thread_count(void) {
    long threads = __atomic_load_n(&__parac_facts_3[0], 0);
    return threads ? threads : __parac_find_fact_3(0);
}

/* Sixteen chunks a thread let the quick ones take work from the slow. A loop with blocks runs in
   rounds of short chunks, so that their logs stay in the cache. */
static __inline__ void __parac_run_chunks(struct __parac_marked_loop *loop, const char *file, int line) {
    long threads = __parac_thread_count(), most = threads * 16;
    loop->chunk = loop->count / most + 1;
    if (loop->defers && loop->chunk > 512) loop->chunk = 512;
    __parac_open_logs(loop, most, file, line);
    for (; loop->base < loop->count; loop->base += most * loop->chunk) {
        long chunks = (loop->count - loop->base - 1) / loop->chunk + 1;
        if (chunks > most) chunks = most;
        __parac_tasks_3(chunks, threads, __parac_chunk, loop);
        __parac_settle(loop, chunks);
    }
    __parac_close_logs(loop, most);
}

static __inline__ void __parac_take_turn(struct __parac_marked_loop *loop, long block, long iteration) {
    unsigned looks = 0;
    while (__atomic_load_n(loop->turns + block, 2) < iteration)
        if (++looks % 256 == 0) __parac_let_others_run();
}

static __inline__ void __parac_end_turn(struct __parac_marked_loop *loop, long block, long iteration) {
    if (__atomic_load_n(loop->turns + block, 0) == iteration) __atomic_store_n(loop->turns + block, iteration + 1, 3);
}

/* Iterations start in their order, so the earliest one that has not ended never waits. */
static __inline__ void __parac_deal(void *context, long worker, long task) {
    struct __parac_marked_loop *loop = context;
    long index, block;
    while ((index = __atomic_fetch_add(&loop->next, 1, 0)) < loop->round) {
        __parac_iteration(loop, index);
        /* A jump may have skipped a block. */
        for (block = 0; block < loop->blocks; block++) {
            __parac_take_turn(loop, block, loop->base + index);
            __parac_end_turn(loop, block, loop->base + index);
        }
    }
}

static __inline__ void __parac_run_turns(struct __parac_marked_loop *loop, long *turns, long blocks,
                                         const char *file, int line) {
    long threads = __parac_thread_count(), most = loop->defers ? threads * 64 : loop->count;
    loop->chunk = 1, loop->turns = turns, loop->blocks = blocks;
    __parac_open_logs(loop, most, file, line);
    for (; loop->base < loop->count; loop->base += most) {
        loop->next = 0;
        loop->round = loop->count - loop->base < most ? loop->count - loop->base : most;
        __parac_tasks_3(threads, threads, __parac_deal, loop);
        __parac_settle(loop, loop->round);
    }
    __parac_close_logs(loop, most);
}

/* For iterations that may wait for later ones. */
static __inline__ void __parac_run_each(struct __parac_marked_loop *loop, const char *file, int line) {
    loop->chunk = 1;
    __parac_open_logs(loop, loop->count, file, line);
    __parac_parallel_for_3(loop->count, __parac_iteration, loop, file, line);
    __parac_settle(loop, loop->count);
    __parac_close_logs(loop, loop->count);
}
