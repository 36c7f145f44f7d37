//: update
static void update(layer *to, real factor, layer *from, real kept)
{
    @for (long $i = HALO; $i < HALO + $distinct; $i++)
        to$node = factor * from$node + kept * to$node;
}

//: solve goes_on inner direction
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

// One solve. `right`, `left` and `goal` are lengths: of the right side, and of residuals.
struct search {
    const struct equation *equation;
    layer *unknown;
    double right, left, goal, enough;
    long iterations, limit;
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
    return search->left > search->goal && search->left < 1e15 * search->right && search->iterations < search->limit;
}

// Rounding parts the tracked residual from the true one, so only the true one decides.
static void converge(struct search *search, const char *trouble)
{
    const struct equation *const equation = search->equation;
    while (search->left > search->goal) {
        const double before = search->left;
        if (search->iterations < search->limit)
            equation->iterate(search);
        const int seemed_done = search->left <= search->goal;
        equation->residual(residual);
        search->left = length(residual);
        if (search->left <= search->goal || search->left < before / 2)
            continue;
        if (seemed_done && search->left <= search->enough * search->right)
            return;
        const char *help = "the equation may be singular or indefinite, or need a larger MAXITER";
        if (seemed_done && search->left < 1e-2 * search->right)
            help = "rounding allows no smaller residual on this mesh; raise TOL";
        fail(equation->line, help, "the SOLVE for %s %s: after %ld iterations its residual is %.3g of the right side, and not %.3g", equation->unknown, trouble, search->iterations, search->left / search->right, search->goal / search->right);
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
    if (search.left > search.right) {
        // Zero is a better guess than the old values.
        update(unknown, -1, direction, 1);
        equation->residual(residual);
        search.right = search.left = length(residual);
    }
    if (!(search.right + search.left <= LARGEST))
        not_finite(equation->line, "a term of the equation", 0);
    search.goal = fmax(tolerance * search.right, $tiny);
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
        search->equation->apply(direction, image);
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
        equation->apply(improved, image);
        const double alpha = fit / inner(shadow, image);
        if (!isfinite(alpha))
            return;
        update(search->unknown, alpha, improved, 1);
        update(residual, -alpha, image, 1);
        if (!goes_on(search))
            return;
        equation->precondition(residual, improved);
        equation->apply(improved, echo);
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

// If nothing ties the solution to a level, it is the one whose mean is zero.
static int solve_floating(struct search *search)
{
    const struct equation *const equation = search->equation;
    if (largest((layer *)levels[0].own) != 0)
        return 0;
    const double volume = dot(free_nodes, free_nodes«, $x_shares»);
    if (equation->iterate == conjugate_gradients) {
        // No change of the solution changes the sum of the residuals.
        const double least = fabs(inner(residual, free_nodes)) * sqrt(inner(free_nodes, free_nodes)) / volume;
        if (least > fmax(search->goal, search->enough * search->right))
            fail(equation->line, "give a value somewhere, or make the sources and the flow through the boundary add up to zero", "the SOLVE for %s is singular and has no solution: its residual stays at %.3g of the right side", equation->unknown, least / search->right);
        if (search->enough > 0)
            search->goal = fmax(search->goal, 2 * least);
    }
    converge(search, "is singular");
    update(search->unknown, -dot(search->unknown, free_nodes«, $x_shares») / volume, free_nodes, 1);
    return 1;
}
//: set_up
free_nodes = new_field();
