//: @ $x_nodes
// Ghosts mirror the nodes inside, or continue a periodic axis.
static double *$x_nodes;

static void place_$x_nodes(double *nodes)
{
    const double low = $low, high = $high, width = high - low;
    const double first = $x_grading(low), last = $x_grading(high);
    for (long i = 1; i < $intervals; i++) {
        const double even = low + width * i / $intervals;
        nodes[i] = $is_graded ? low + width * ($x_grading(even) - first) / (last - first) : even;
    }
    nodes[0] = low;
    nodes[$intervals] = high;
    for (long i = 1; i <= HALO; i++) {
        nodes[-i] = $is_periodic ? nodes[$intervals - i] - width : 2 * low - nodes[i];
        nodes[$intervals + i] = $is_periodic ? nodes[i] + width : 2 * high - nodes[$intervals - i];
    }
}
//: set_up
$x_nodes = allocate($size, sizeof(double));
place_$x_nodes($x_nodes + HALO);

//: @ $x_midpoints
// Below each node. The cells at the faces end there.
static real *$x_midpoints;
//: set_up
$x_midpoints = allocate($size, sizeof(real));
for (long i = HALO + 1; i <= HALO + $intervals; i++)
    $x_midpoints[i] = ($x_nodes[i - 1] + $x_nodes[i]) / 2;
$x_midpoints[HALO] = $is_periodic ? $x_midpoints[HALO + $intervals] : $low;
$x_midpoints[HALO + $intervals + 1] = $high;

//: @ $x_is_first
static real *$x_is_first;
//: set_up
$x_is_first = allocate($size, sizeof(real));
$x_is_first[HALO] = 1;

//: @ $x_is_last
static real *$x_is_last;
//: set_up
$x_is_last = allocate($size, sizeof(real));
$x_is_last[HALO + $intervals] = 1;

//: @ $x_has_next
static real *$x_has_next;
//: set_up
$x_has_next = allocate($size, sizeof(real));
for (long i = HALO; i < HALO + $distinct - 1; i++)
    $x_has_next[i] = 1;

//: @ $x_shares $x_ones $x_unweighted
// The size of each node's cell over the mean spacing, and its powers 0 and -2.
static real *$x_shares, *$x_ones, *$x_unweighted;
//: set_up
$x_shares = allocate($size, sizeof(real));
$x_ones = allocate($size, sizeof(real));
$x_unweighted = allocate($size, sizeof(real));
for (long i = HALO; i <= HALO + $intervals; i++) {
    const double whole = $is_graded ? ($x_nodes[i + 1] - $x_nodes[i - 1]) * $intervals / (2 * ($high - $low)) : 1;
    const double share = !$is_periodic && (i == HALO || i == HALO + $intervals) ? whole / 2 : whole;
    $x_shares[i] = share;
    $x_ones[i] = 1;
    $x_unweighted[i] = 1 / (share * share);
}

//: lagrange
// What the value at one of the nodes adds to a derivative of the polynomial through all of them.
static double lagrange(const double *nodes, int count, int own, double at, int degree)
{
    double value = 1, slope = 0, curvature = 0;
    for (int other = 0; other < count; other++) {
        if (other == own)
            continue;
        const double gap = nodes[own] - nodes[other], factor = (at - nodes[other]) / gap;
        curvature = curvature * factor + 2 * slope / gap;
        slope = slope * factor + value / gap;
        value *= factor;
    }
    return degree == 0 ? value : degree == 1 ? slope : curvature;
}

//: weigh_nodes
static void weigh_nodes(real **weights, const double *nodes, long n, int first, int count, int degree)
{
    for (int own = 0; own < count; own++) {
        weights[own] = allocate(n + 1 + 2 * HALO, sizeof(real));
        for (long i = HALO; i <= HALO + n; i++)
            weights[own][i] = lagrange(nodes + i + first, count, own, nodes[i], degree);
    }
}

//: first_around
// The first of the ORDER nodes that values in an interval are interpolated from.
static long first_around(long interval, long n, int is_periodic)
{
    const long first = interval + 1 - ORDER / 2, latest = n + 1 - ORDER;
    return is_periodic ? first : first < 0 ? 0 : first > latest ? latest : first;
}

//: quadrature
// Integrates the interpolating polynomials, by Gauss's rule of four points in each interval.
static double *quadrature(const double *nodes, long n, int is_periodic)
{
    static const double points[] = { -0.8611363115940526, -0.3399810435848563, 0.3399810435848563, 0.8611363115940526 };
    static const double shares[] = { 0.34785484513745385, 0.6521451548625461, 0.6521451548625461, 0.34785484513745385 };
    double *const weights = allocate(n + 1 + 2 * HALO, sizeof(double));
    for (long i = 0; i < n; i++) {
        const long first = first_around(i, n, is_periodic);
        const double start = nodes[HALO + i], half = (nodes[HALO + i + 1] - start) / 2;
        for (int own = 0; own < ORDER; own++) {
            double share = ORDER == 2;
            for (int p = 0; ORDER > 2 && p < 4; p++)
                share += shares[p] * lagrange(nodes + HALO + first, ORDER, own, start + half * (1 + points[p]), 0);
            weights[HALO + (is_periodic ? (first + own + n) % n : first + own)] += half * share;
        }
    }
    return weights;
}

//: @ $x_quadrature
static double *$x_quadrature;
//: set_up
$x_quadrature = quadrature($x_nodes, $intervals, $is_periodic);

//: parts PARTS add_parts
// A sum over the mesh is made of these parts, whatever runs them.
enum { PARTS = $parts };
static double *parts;

static double add_parts(void)
{
    double total = 0;
    for (long i = 0; i < PARTS; i++)
        total += parts[i];
    return total;
}
//: set_up
parts = allocate(PARTS, sizeof(double));
