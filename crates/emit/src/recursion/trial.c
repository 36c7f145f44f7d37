/* The way back from a trial: a copy of the array as it was. It follows fence.c and prelude.c. */

int __parac_readable_3(const char *, const char *);

struct __parac_trial { struct __parac_escape escape; int failed, error; char *start, *saved; unsigned long bytes; };

/* 0 if there is no other thread, or no memory. The range is a bound, and may exceed the array. */
static int __parac_begin_trial(struct __parac_trial *it, unsigned long start, unsigned long end) {
    struct __parac_watch *watch = __parac_walk_3(__parac_found);
    if (!watch) return 0;
    __parac_end_walk(watch);
    it->escape.failed = &it->failed;
    it->failed = 0;
    it->error = *__parac_own_errno();
    it->start = (char *)start;
    it->bytes = end - start;
    it->saved = __parac_readable_3(it->start, (char *)end) ? __builtin_malloc(it->bytes) : 0;
    if (it->saved) __builtin_memcpy(it->saved, it->start, it->bytes);
    *__parac_own_errno() = it->error;
    return it->saved != 0;
}

/* 0 if the trial has failed, and is undone. Only the bytes that have changed are written. */
static int __parac_end_trial(struct __parac_trial *it) {
    unsigned long at;
    int error = it->failed ? it->error : *__parac_own_errno();
    for (at = 0; it->failed && at < it->bytes; at++)
        if (it->start[at] != it->saved[at]) it->start[at] = it->saved[at];
    __builtin_free(it->saved);
    *__parac_own_errno() = error;
    return !it->failed;
}
