/* Goes into each watched file, after the preprocessor and after its tables. */
static void __parac_clash(int, int, int, int);
static void __parac_enough(int);
void *__parac_zeroed(unsigned long, unsigned long) __asm__("calloc");
long __parac_microseconds(void) __asm__("clock");

/* The last write to an address, and the first read since. Another address may take the cell. */
struct __parac_shadow { unsigned long address, written, read; int writer, reader; };
enum { __parac_shadows = 1 << 21 };

/* Iterations are numbered through the whole run, and `first` is where the loop last started. */
static struct __parac_watch {
    struct __parac_shadow *shadows;
    unsigned long now, first, spent, frame;
    int depth;
} __parac_watches[__parac_loops];
static int __parac_open_watches;

static __inline__ struct __parac_watch *__parac_begin(int loop, void *frame) {
    struct __parac_watch *watch = __parac_watches + loop;
    if (!watch->shadows) watch->shadows = __parac_zeroed(__parac_shadows, sizeof *watch->shadows);
    if (!watch->shadows) __builtin_abort();
    if (!watch->depth++) {
        watch->first = watch->now + 1;
        watch->frame = (unsigned long)frame;
        if (watch->spent < __parac_budgets[loop]) __parac_open_watches++;
    }
    return watch;
}

static __inline__ void __parac_end(struct __parac_watch **watch) {
    if (!--(*watch)->depth && (*watch)->spent < __parac_budgets[*watch - __parac_watches])
        __parac_open_watches--;
}

/* Charges the open watches with the time since the last call. A long gap was spent elsewhere. */
static void __parac_charge(void) {
    static unsigned long last;
    unsigned long now = __parac_microseconds(), gap = now - last;
    int loop;
    last = now;
    for (loop = 0; loop < __parac_loops; loop++) {
        struct __parac_watch *watch = __parac_watches + loop;
        unsigned long budget = __parac_budgets[loop];
        if (!watch->depth || watch->spent >= budget) continue;
        watch->spent += gap < budget / 8 ? gap : budget / 8;
        if (watch->spent < budget) continue;
        __parac_open_watches--;
        __parac_enough(loop);
    }
}

__attribute__((__noinline__)) static void __parac_touch(unsigned long address, int at) {
    const struct __parac_access *access = __parac_accesses + at;
    static unsigned touches;
    int loop;
    if (++touches % 4096 == 0) __parac_charge();
    for (loop = 0; loop < __parac_loops; loop++) {
        struct __parac_watch *watch = __parac_watches + loop;
        struct __parac_shadow *cell;
        if (!watch->depth || watch->now < watch->first || watch->spent >= __parac_budgets[loop]) continue;
        /* For a loop outside this range the access is in a callee, or to a variable of the body.
           Those variables are new in each iteration, though their addresses are not. */
        if ((loop < access->from || loop >= access->until)
            && (access->is_local || (address < watch->frame && address > (unsigned long)&loop)))
            continue;
        cell = watch->shadows + ((address >> 2 ^ address >> 23 ^ address << 19) & (__parac_shadows - 1));
        if (cell->address != address) cell->address = address, cell->written = cell->read = 0;
        if (cell->written >= watch->first) __parac_clash(loop, cell->writer, at, cell->written < watch->now);
        if (access->writes) {
            if (cell->read >= watch->first) __parac_clash(loop, cell->reader, at, cell->read < watch->now);
            cell->written = watch->now, cell->writer = at, cell->read = 0;
        } else if (cell->read < watch->first) {
            cell->read = watch->now, cell->reader = at;
        }
    }
}
