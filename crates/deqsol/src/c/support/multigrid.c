//: levels new_level
// A node's row is own * u + below * (u - u below) + above * (u - u above), with such links along
// each axis. A node whose value is given has a row of zeros.
struct level {
    long count[DIMENSIONS], size[DIMENSIONS];
    real *own, *below[DIMENSIONS], *above[DIMENSIONS];
    real *zero, *right, *value, *spare;
    // Along each axis: 1 at every node, and at the lower and the upper node of each pair.
    real *every[DIMENSIONS], *lower[DIMENSIONS], *upper[DIMENSIONS];
    // How often a cycle goes on to the next level.
    int visits;
};

static struct level levels[40];

static real *new_values(const struct level *level)
{
    return allocate(1« * level->size[$a]», sizeof(real));
}

static void new_level(struct level *level)
{
    level->own = new_values(level);
    @level->below[$a] = new_values(level);
    @level->above[$a] = new_values(level);
    level->zero = new_values(level);
}
//: set_up
@levels[0].count[$a] = $distinct;
@levels[0].size[$a] = $size;
new_level(levels);

//: relax
// A step of Jacobi's method with this weight. A weight of 0 gives the residual.
static void relax(const struct level *level, real *from, real *to, real weight)
{
    wrap(level->count, level->size, from);
    @const long count_$x = level->count[$a], size_$x = level->size[$a];
    @const real *const below_$x = level->below[$a], *const above_$x = level->above[$a];
    const real *const own = level->own, *const right = level->right;
    @for (long $i = HALO; $i < HALO + count_$x; $i++)
    {
        const long at = $flat;
        const real centre = from[at];
        const real diagonal = own[at]« + below_$x[at] + above_$x[at]»;
        real left = right[at] - own[at] * centre;
        @left -= below_$x[at] * (centre - from[at - $stride]) + above_$x[at] * (centre - from[at + $stride]);
        const real relaxed = diagonal == 0 ? 0 : centre + weight * left / diagonal;
        to[at] = weight == 0 ? left : relaxed;
    }
}

//: divide_by_diagonal
static void divide_by_diagonal(layer *from, layer *to)
{
    levels[0].right = (real *)from;
    relax(levels, levels[0].zero, (real *)to, 1);
}

//: multigrid coarsen_links gentle_weight
// Of the two steps that smooth an error.
static real gentle_weight, bold_weight;

// A node of the next level stands for two along each axis. It gets their weighted sum.
static void gather(const struct level *level, real *from, real *to, real factor«, const real *$x_weights»)
{
    @const long count_$x = level[1].count[$a], size_$x = level[1].size[$a], fine_$x = level->size[$a];
    real (*const fine)«[fine_$x]» = (void *)from, (*const coarse)«[size_$x]» = (void *)to;
    @for (long $i = HALO; $i < HALO + count_$x; $i++)
    {
        real total = 0;
        @for (long d$i = 0; d$i < 2; d$i++)
            total += (*fine)«[2 * $i - HALO + d$i]»« * $x_weights[2 * $i - HALO + d$i]»;
        (*coarse)$node = factor * total;
    }
}

static void spread(const struct level *level, real *from, real *to)
{
    @const long count_$x = level[1].count[$a], size_$x = level[1].size[$a], fine_$x = level->size[$a];
    real (*const coarse)«[size_$x]» = (void *)from, (*const fine)«[fine_$x]» = (void *)to;
    @for (long $i = HALO; $i < HALO + count_$x; $i++)
        @for (long d$i = 0; d$i < 2; d$i++)
            (*fine)«[2 * $i - HALO + d$i]» += (*coarse)$node;
}

// Diffusion between such sums is twice too strong, which the factor makes up for.
static void coarsen_links(const struct level *level, real factor)
{
    gather(level, level->own, level[1].own, 1«, level->every[$a]»);
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        const real share = level[1].count[axis] > 1 ? factor : 0;
        gather(level, level->below[axis], level[1].below[axis], share«, axis == $a ? level->lower[$a] : level->every[$a]»);
        gather(level, level->above[axis], level[1].above[axis], share«, axis == $a ? level->upper[$a] : level->every[$a]»);
    }
}

static void cycle(const struct level *level, real *start)
{
    relax(level, start, level->spare, gentle_weight);
    relax(level, level->spare, level->value, bold_weight);
    if (level->visits > 0) {
        relax(level, level->value, level->spare, 0);
        gather(level, level->spare, level[1].right, 1«, level->every[$a]»);
        cycle(level + 1, level[1].zero);
        if (level->visits > 1)
            cycle(level + 1, level[1].value);
        spread(level, level[1].value, level->value);
    }
    relax(level, level->value, level->spare, bold_weight);
    relax(level, level->spare, level->value, gentle_weight);
}

static void multigrid(layer *from, layer *to)
{
    levels[0].right = (real *)from;
    levels[0].value = (real *)to;
    cycle(levels, levels[0].zero);
}

static void pair_nodes(struct level *level, int axis)
{
    const long count = level->count[axis], size = level->size[axis];
    real *const every = level->every[axis] = allocate(size, sizeof(real));
    real *const lower = level->lower[axis] = allocate(size, sizeof(real));
    real *const upper = level->upper[axis] = allocate(size, sizeof(real));
    for (long i = 0; i < count; i++) {
        every[HALO + i] = 1;
        lower[HALO + i] = 1 - i % 2;
        upper[HALO + i] = i % 2;
    }
    upper[HALO + count - 1] = 1;
    level[1].count[axis] = (count + 1) / 2;
    level[1].size[axis] = (count + 1) / 2 + 2 * HALO;
}

// A level is visited twice if that keeps the work in proportion to the number of nodes.
static void build_levels(void)
{
    double twice_visited = $total;
    levels[0].spare = new_values(levels);
    for (struct level *level = levels; 1« * level->count[$a]» > 1; level++) {
        @pair_nodes(level, $a);
        new_level(level + 1);
        level[1].right = new_values(level + 1);
        level[1].value = new_values(level + 1);
        level[1].spare = new_values(level + 1);
        const double nodes = 1« * level[1].count[$a]»;
        level->visits = 3 * nodes <= twice_visited ? 2 : 1;
        if (level->visits == 2)
            twice_visited = nodes;
    }
}
//: set_up
build_levels();

//: coarsen_evenly
static void coarsen_evenly(void)
{
    // These make Chebyshev's polynomial for the waves that the next level cannot hold.
    gentle_weight = 0.56;
    bold_weight = 1.39;
    for (const struct level *level = levels; level->visits > 0; level++)
        coarsen_links(level, 0.5);
}

//: coarsen_with_drift
// Only what a node's two links have in common is diffusion.
static void halve_diffusion(const struct level *level, real *below, real *above)
{
    @const long count_$x = level->count[$a], size_$x = level->size[$a];
    @for (long $i = HALO; $i < HALO + count_$x; $i++)
    {
        const long at = $flat;
        const real half = (fabs$f(below[at]) < fabs$f(above[at]) ? below[at] : above[at]) / 2;
        below[at] -= half;
        above[at] -= half;
    }
}

static void coarsen_with_drift(void)
{
    // With a weight above 1, a flow would amplify the error that it carries.
    gentle_weight = 0.55;
    bold_weight = 0.8;
    for (const struct level *level = levels; level->visits > 0; level++) {
        coarsen_links(level, 1);
        @halve_diffusion(level + 1, level[1].below[$a], level[1].above[$a]);
    }
}
