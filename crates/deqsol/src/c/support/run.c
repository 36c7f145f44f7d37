//: running
// A time loop, which runs in batches of steps.
struct loop {
    int line;
    long steps, longest;
    long first, last;
    // Whether there are copies from before the batch, and whether it is run again from them.
    int is_kept, turns_back;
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

//: SHORTER_STEPS
static const char SHORTER_STEPS[] = "the time step may be too large: explicit diffusion needs dt < h^2 / (2 k dimensions), and waves and flows dt < h / speed";

//: is_spoiled
// A batch has gone wrong. Nothing more is printed or written, and the run ends with an error.
static int is_spoiled;

//: not_finite
// Returns if the batch can be run again a step at a time, to tell which one it was.
static void not_finite(int line, const char *what)
{
    if (running && running->first < running->last && running->is_kept) {
        is_spoiled = 1;
        return;
    }
    const char *help = "look for a division by zero, or a function outside of its domain";
    if (running)
        help = SHORTER_STEPS;
    fail(line, help, "%s became NaN or infinite", what);
}

//: decisive
static double decisive(int line, double value)
{
    if (value != value)
        not_finite(line, "a value in the condition");
    return value;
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
    loop->is_kept = 1;
    loop->turns_back = is_spoiled && loop->first < loop->last;
    if (loop->turns_back)
        loop->last = loop->first - 1;
    running = loop->last < loop->steps ? loop : loop->outer;
    if (running != loop)
        return 0;
    careful_updates -= $total + 200;
    loop->first = loop->last + 1;
    loop->last += careful_updates > 0 || is_spoiled ? 1 : loop->longest;
    if (loop->last > loop->steps)
        loop->last = loop->steps;
    show_progress(0, 0, 0);
    return 1;
}

//: keep_number
static double keep_number(double value, double *copy)
{
    return running->turns_back ? *copy : (*copy = value);
}

//: as_count
static long as_count(int line, double value)
{
    if (!(value >= 0 && value <= 0x1p53 && fabs(value - round(value)) <= 1e-12 * value))
        fail(line, "a count is a whole number, 0 or more", "%.17g is no count", value);
    return (long)round(value);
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
