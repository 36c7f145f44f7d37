//: running
// A time loop, which runs in batches of steps.
struct loop {
    int line;
    long steps, longest;
    long first, last;
    struct loop *outer;
};

static struct loop *running;

//: hide_progress is_progress_shown
static int is_progress_shown;

static void hide_progress(void)
{
    if (is_progress_shown)
        fputs("\r\033[K", stderr);
    is_progress_shown = 0;
}

//: show_progress
static int has_terminal;

// Once a second, if the run is long and on a terminal. A solve gives its line, or else that is 0.
static void show_progress(int line, long iteration, double residual)
{
    static time_t due;
    if (!has_terminal)
        return;
    const time_t now = time(NULL);
    if (due == 0)
        due = now + 2;
    if (now < due)
        return;
    due = now + 1;
    fflush(stdout);
    hide_progress();
    is_progress_shown = 1;
    const struct loop *loop = running;
    while (loop && loop->outer)
        loop = loop->outer;
    if (loop)
        fprintf(stderr, "line %d: step %ld", loop->line, loop->first);
    if (loop && loop->steps < 1L << 62)
        fprintf(stderr, " of %ld (%.0f%%)", loop->steps, 100.0 * (loop->first - 1) / loop->steps);
    if (line)
        fprintf(stderr, "%sline %d: iteration %ld, residual %.1e", loop ? "; " : "", line, iteration, residual);
}
//: set_up
has_terminal = isatty(STDERR_FILENO);

//: fail
static _Noreturn void fail(int line, const char *help, const char *format, ...)
{
    fflush(stdout);
    hide_progress();
    fprintf(stderr, "%s:%d: error: ", SOURCE, line);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    for (const struct loop *loop = running; loop; loop = loop->outer) {
        if (loop->first == loop->last)
            fprintf(stderr, ", at step %ld", loop->first);
        else
            fprintf(stderr, ", at one of the steps %ld to %ld", loop->first, loop->last);
        fprintf(stderr, " of the ITER on line %d", loop->line);
    }
    fprintf(stderr, help ? "\nhelp: %s\n" : "\n", help);
    exit(1);
}

//: finish
static int finish(int line)
{
    hide_progress();
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(line, NULL, "cannot write to the standard output");
    return 0;
}

//: not_finite
// A step of 0 stands for the whole batch.
static _Noreturn void not_finite(int line, const char *what, long step)
{
    if (step)
        running->first = running->last = step;
    const char *help = "look for a division by zero, or a function outside of its domain";
    if (running)
        help = "the time step may be too large: explicit diffusion needs dt < h^2 / (2 k dimensions), and waves and flows dt < h / speed";
    fail(line, help, "%s became NaN or infinite", what);
}

//: careful_updates
// Each step is checked while this lasts: at the start, and when values grow huge.
static double careful_updates = 1 << 23;

//: LARGEST
// gcc spells DBL_MAX as a long double, which would keep a time loop out of tiles.
#define LARGEST 1.7976931348623157e308

//: ENDLESS
#define ENDLESS (1L << 62)

//: next_batch
static int next_batch(struct loop *loop)
{
    if (loop->first == 0)
        loop->outer = running;
    running = loop->last < loop->steps ? loop : loop->outer;
    if (running != loop)
        return 0;
    careful_updates -= $total + 200;
    loop->first = loop->last + 1;
    loop->last += careful_updates > 0 ? 1 : loop->longest;
    if (loop->last > loop->steps)
        loop->last = loop->steps;
    show_progress(0, 0, 0);
    return 1;
}

//: as_count
static long as_count(int line, double value)
{
    if (!(value >= 0 && value <= 0x1p53 && fabs(value - round(value)) <= 1e-12 * value))
        fail(line, "a count is a whole number, 0 or more", "%.17g is no count", value);
    return (long)round(value);
}

//: allocate
static double usable_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), allowed;
    FILE *limit = fopen("/sys/fs/cgroup/memory.max", "r");
    if (limit && fscanf(limit, "%lf", &allowed) == 1 && allowed < bytes)
        bytes = allowed;
    if (limit)
        fclose(limit);
    const char *ranks = getenv("OMPI_COMM_WORLD_SIZE");
    ranks = ranks ? ranks : getenv("PMI_SIZE");
    return ranks ? bytes * atof(ranks) : bytes;
}

// The system would promise more than it has, and end the program once that is used.
static void *allocate(size_t count, size_t size)
{
    static double usable, taken;
    if (usable == 0)
        usable = usable_memory();
    taken += (double)count * size;
    void *zeros = taken <= usable ? calloc(count, size) : NULL;
    if (!zeros)
        fail($mesh_line, "use fewer nodes, PRECISION SINGLE, or more ranks", "the mesh is too large for memory: it needs at least %.3g GB, and %s", taken / 1e9, taken <= usable ? "a limit on this process allows less" : "the machine has less");
    return zeros;
}

//: new_field
static layer *new_field(void)
{
    return allocate($layers, sizeof(layer));
}

//: ~ square$f
static inline $type square$f($type a)
{
    return a * a;
}

//: ~ cube$f
static inline $type cube$f($type a)
{
    return a * a * a;
}

//: ~ fourth_power$f
static inline $type fourth_power$f($type a)
{
    return (a * a) * (a * a);
}

//: ~ sign$f
static inline $type sign$f($type a)
{
    return a > 0 ? 1 : a < 0 ? -1 : a;
}

//: ~ modulo$f
static inline $type modulo$f($type a, $type b)
{
    return a - b * floor$f(a / b);
}

//: ~ larger$f
// Unlike fmax, this keeps a NaN.
static inline $type larger$f($type a, $type b)
{
    return a > b || a != a ? a : b;
}

//: ~ smaller$f
// Unlike fmin, this keeps a NaN.
static inline $type smaller$f($type a, $type b)
{
    return a < b || a != a ? a : b;
}
