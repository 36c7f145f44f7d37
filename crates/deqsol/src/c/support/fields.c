//: check_field
static void check_field(int line, const char *name, layer *field, long step)
{
    const double size = largest(field);
    if (size != size)
        not_finite(line, name, step);
    if (size > $huge)
        careful_updates = 2 * ($total + 200);
}

//: value_at
// The nodes of an axis around a coordinate, and their weights.
struct around {
    long subscripts[ORDER];
    double weights[ORDER];
};

static struct around locate(int line, const double *nodes, long n, int is_periodic, double at)
{
    const double low = nodes[0], width = nodes[n] - low;
    if (is_periodic)
        at -= width * floor((at - low) / width);
    if (!(fabs(at - low - width / 2) <= width * (0.5 + 1e-6 / n)))
        fail(line, NULL, "the coordinate %.17g is outside the domain", at);
    long below = 0, above = n;
    while (above - below > 1) {
        const long middle = (below + above) / 2;
        *(nodes[middle] <= at ? &below : &above) = middle;
    }
    const long first = first_around(below, n, is_periodic);
    struct around around;
    for (int own = 0; own < ORDER; own++) {
        around.subscripts[own] = HALO + (is_periodic ? (first + own + n) % n : first + own);
        around.weights[own] = lagrange(nodes + first, ORDER, own, at, 0);
    }
    return around;
}

static double value_at(int line, layer *field«, double $x»)
{
    @const struct around near_$x = locate(line, $x_nodes + HALO, $intervals, $is_periodic, $x);
    double value = 0;
    @for (int $i = 0; $i < ORDER; $i++)
        value += field«[near_$x.subscripts[$i]]»« * near_$x.weights[$i]»;
    return value;
}
