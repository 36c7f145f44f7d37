//: update
static void update(layer *to, real factor, layer *from, real kept)
{
    @for (long $i = HALO; $i < HALO + $distinct; $i++)
        to$node = factor * from$node + kept * to$node;
}

//: solve goes_on inner direction apply
struct search;

struct equation {
    int line;
    const char *unknown;
    void (*residual)(layer *to);
    void (*apply)(layer *trial, layer *to);
    // Fills the first level, and puts the unknown values in `direction`.
    void (*assemble)(void);
    void (*coarsen)(void);
    void (*precondition)(layer *from, layer *to);
    // Goes on until the residual that it keeps track of is small enough, or it breaks down.
    void (*iterate)(struct search *search);
    int (*solve_if_floating)(struct search *search);
};

// One solve.
struct search {
    const struct equation *equation;
    layer *unknown;
    // Lengths: of the right side, of the residual, of the one that is due, and of the one at which
    // the iterations at hand end.
    double right, left, goal, aim;
    // Scaled lengths: of the residual, of the one that is due, and of the one to try for.
    double scaled, scaled_goal, wish;
    // The share of the right side that will do if rounding allows no less.
    double enough;
    long iterations, limit;
    // If the solution floats: removes what no solution can change from a residual or an image.
    double (*balance)(layer *sources);
};

static layer *residual, *direction, *image, *improved;

static double inner(layer *a, layer *b)
{
    return dot(a, b«, $x_ones»);
}

// Of equations that were weighted by the sizes of their cells.
static double length(layer *a)
{
    return sqrt(dot(a, a«, $x_unweighted»));
}

static int goes_on(struct search *search)
{
    search->left = length(residual);
    show_progress(search->equation->line, ++search->iterations, search->left / search->right);
    return search->left > search->aim && search->left < 1e15 * search->right && search->iterations < search->limit;
}

// With each equation divided by its diagonal, so that large coefficients cannot drown the others.
static double scaled_length(layer *a)
{
    divide_by_diagonal(a, improved);
    return sqrt(inner(improved, improved));
}

static void apply(const struct search *search, layer *trial, layer *to)
{
    search->equation->apply(trial, to);
    if (search->balance)
        search->balance(to);
}

static void measure_residual(struct search *search)
{
    if (search->balance)
        search->balance(residual);
    search->left = length(residual);
    search->scaled = scaled_length(residual);
}

// Rounding parts the tracked residual from the true one, so only the true one decides.
static void converge(struct search *search, const char *trouble)
{
    const struct equation *const equation = search->equation;
    while (search->left > search->goal || search->scaled > search->wish) {
        const double before = search->left, scaled_before = search->scaled;
        search->aim = fmin(search->goal, before * search->wish / scaled_before);
        if (before > search->aim && search->iterations < search->limit)
            equation->iterate(search);
        const int seemed_done = search->left <= search->aim;
        equation->residual(residual);
        measure_residual(search);
        if (search->left < before / 2 || search->scaled < scaled_before / 2)
            continue;
        if (search->left <= search->goal && (seemed_done || search->scaled <= search->scaled_goal))
            return;
        if (seemed_done && search->left <= search->enough * search->right)
            return;
        const char *help = "the equation may be singular or indefinite, or need a larger MAXITER";
        if (seemed_done && search->left < 1e-2 * search->right)
            help = "rounding allows no smaller residual on this mesh; raise TOL";
        const double goal = search->goal / search->right;
        const double left = search->left <= search->goal ? 10 * goal * search->scaled / search->scaled_goal : search->left / search->right;
        fail(equation->line, help, "the SOLVE for %s %s: after %ld iterations its residual is %.3g of the right side, and not %.3g", equation->unknown, trouble, search->iterations, left, goal);
    }
}

// Equations differ in the nodes that they leave out, and those must be zero.
static void clear_for(const struct equation *equation)
{
    static const struct equation *latest;
    layer *const zero = (layer *)levels[0].zero;
    if (latest && latest != equation) {
        update(residual, 0, zero, 0);
        update(direction, 0, zero, 0);
        update(image, 0, zero, 0);
        update((layer *)levels[0].own, 0, zero, 0);
        @update((layer *)levels[0].below[$a], 0, zero, 0);
        @update((layer *)levels[0].above[$a], 0, zero, 0);
    }
    latest = equation;
}

static void solve(const struct equation *equation, layer *unknown, double tolerance, double enough, long limit)
{
    if (!(tolerance > 0 && tolerance < 1))
        fail(equation->line, NULL, "the tolerance is %g, and must lie between 0 and 1", tolerance);
    struct search search = { .equation = equation, .unknown = unknown, .enough = enough, .limit = limit };
    clear_for(equation);
    equation->assemble();
    equation->residual(residual);
    equation->apply(direction, image);
    update(image, 1, residual, 1);
    search.right = length(image);
    search.left = length(residual);
    double guess = sqrt(inner(direction, direction));
    if (search.left > search.right) {
        // Zero is a better guess than the old values.
        update(unknown, -1, direction, 1);
        equation->residual(residual);
        search.right = search.left = length(residual);
        update(image, 1, residual, 0);
        guess = 0;
    }
    if (!(search.right + search.left <= LARGEST))
        not_finite(equation->line, "a term of the equation");
    search.scaled = scaled_length(residual);
    if (search.left < 1e-100 * search.scaled && search.scaled > $tiny)
        fail(equation->line, "multiply both sides by a large number", "the terms of the SOLVE for %s are too small to compute with", equation->unknown);
    search.goal = fmax(tolerance * search.right, $tiny * fmin(1, search.left / search.scaled));
    search.scaled_goal = 10 * tolerance * scaled_length(image);
    // A short time step changes little. If its first guess passed, the solution would stand still.
    search.wish = fmax(fmin(search.scaled_goal, 1e-3 * search.scaled), fmax($epsilon * guess, $tiny));
    if (equation->coarsen)
        equation->coarsen();
    if (!equation->solve_if_floating || !equation->solve_if_floating(&search))
        converge(&search, "did not converge");
}
//: set_up
residual = new_field();
direction = new_field();
image = new_field();
improved = new_field();

//: conjugate_gradients
static void conjugate_gradients(struct search *search)
{
    double previous_fit = 0;
    do {
        search->equation->precondition(residual, improved);
        const double fit = inner(residual, improved);
        update(direction, 1, improved, previous_fit == 0 ? 0 : fit / previous_fit);
        apply(search, direction, image);
        const double stride = fit / inner(direction, image);
        if (!isfinite(stride))
            return;
        update(search->unknown, stride, direction, 1);
        update(residual, -stride, image, 1);
        previous_fit = fit;
    } while (goes_on(search));
}

//: bicgstab
static layer *shadow, *echo;

static void bicgstab(struct search *search)
{
    const struct equation *const equation = search->equation;
    update(shadow, 1, residual, 0);
    update(direction, 1, residual, 0);
    update(echo, 0, residual, 0);
    double fit = inner(shadow, residual);
    for (;;) {
        equation->precondition(direction, improved);
        apply(search, improved, image);
        const double alpha = fit / inner(shadow, image);
        if (!isfinite(alpha))
            return;
        update(search->unknown, alpha, improved, 1);
        update(residual, -alpha, image, 1);
        if (!goes_on(search))
            return;
        equation->precondition(residual, improved);
        apply(search, improved, echo);
        const double omega = inner(echo, residual) / inner(echo, echo);
        if (!isfinite(omega))
            return;
        update(search->unknown, omega, improved, 1);
        update(residual, -omega, echo, 1);
        const double next_fit = inner(shadow, residual), beta = next_fit / fit * alpha / omega;
        if (!goes_on(search) || !isfinite(beta) || beta == 0)
            return;
        update(direction, -omega, image, 1);
        update(direction, 1, residual, beta);
        fit = next_fit;
    }
}
//: set_up
shadow = new_field();
echo = new_field();

//: solve_floating free_nodes
static layer *free_nodes;
static double free_volume;

// Takes the same source off each unit of volume, so that the sum is zero. Gives that source.
static double balance(layer *sources)
{
    const real mean = inner(sources, free_nodes) / free_volume;
    layer *const is_free = free_nodes;
    @for (long $i = HALO; $i < HALO + $distinct; $i++)
        sources$node -= mean * is_free$node« * $x_shares[$i]»;
    return mean;
}

// If nothing ties the solution to a level, it is the one whose mean is zero. Differences leave the
// sources a little out of balance, which no iteration could mend.
static int solve_floating(struct search *search)
{
    const struct equation *const equation = search->equation;
    if (largest((layer *)levels[0].own) != 0)
        return 0;
    free_volume = dot(free_nodes, free_nodes«, $x_shares»);
    search->balance = balance;
    measure_residual(search);
    converge(search, "is singular");
    equation->residual(residual);
    const double excess = fabs(balance(residual)) * sqrt(inner(free_nodes, free_nodes));
    if (excess > fmax(search->goal, search->enough * search->right))
        fail(equation->line, "give a value somewhere, or make the sources and the flow through the boundary add up to zero", "the SOLVE for %s is singular and has no solution: its residual stays at %.3g of the right side", equation->unknown, excess / search->right);
    update(search->unknown, -dot(search->unknown, free_nodes«, $x_shares») / free_volume, free_nodes, 1);
    return 1;
}
//: set_up
free_nodes = new_field();
