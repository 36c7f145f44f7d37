/* What recursion that parac has found needs besides goals.h. It is not preprocessed. */

int *__parac_own_errno(void) __asm__("__errno_location");

/* A call of a rehearsal. Its arguments and its copies follow. */
struct __parac_take { struct __parac_take *next; int error; };

struct __parac_stage {
    struct __parac_goals goals;
    struct __parac_take *first, **last;
    long takes;
    /* Once the rehearsal has missed a call, it makes no more goals. */
    int is_rehearsal, is_full;
};

/* Null if the call must wait for the performance. */
static __inline__ void *__parac_new_take(struct __parac_stage *stage, unsigned long bytes) {
    struct __parac_take *take = stage->is_full || ++stage->takes > 4096 ? 0 : __builtin_malloc(bytes);
    if (!take) return stage->is_full = 1, take;
    take->next = 0;
    *stage->last = take;
    stage->last = &take->next;
    return take;
}

/* Copies the elements that are not all `blank`. */
static __inline__ void __parac_merge_trail(void *to, const void *from, long count, long size, int blank) {
    long at, byte;
    for (at = 0; at < count * size; at += size)
        for (byte = 0; byte < size; byte++)
            if (((const unsigned char *)from)[at + byte] != blank) {
                __builtin_memcpy((char *)to + at, (const char *)from + at, size);
                break;
            }
}

/* Whether, in each period of a board, the cells from an offset on are blank. */
static __inline__ int __parac_is_vacant(const void *board, long bytes, long period, __int128 from, long blank, long size) {
    long at;
    for (at = 0; at + size <= bytes; at += size)
        if (at % period >= from && __builtin_memcmp((const char *)board + at, &blank, size)) return 0;
    return 1;
}

/* After a call that was too short to share, twice as many as last time run the original. */
struct __parac_patience { int left, span; };

static __inline__ void __parac_note_length(struct __parac_patience *it, unsigned long long start) {
    it->span = __builtin_ia32_rdtsc() - start > 100000 ? 0 : it->span < 2048 ? 2 * it->span + 1 : it->span;
    it->left = it->span;
}
