//: check_field
static void check_field(int line, const char *name, layer *field)
{
    const double size = largest(field);
    if (size != size)
        not_finite(line, name);
    if (size > $huge)
        careful_updates = 2 * ($total + 200);
}

//: keep_field
static void copy_field(layer *to, layer *from)
{
    @for (long $i = HALO; $i < HALO + $distinct; $i++)
        to$node = from$node;
}

// Copies a field before a batch of several steps, or puts the copy back if the batch is run again.
static void keep_field(layer *field, layer **copy)
{
    if (running->first == running->last && !running->turns_back)
        return;
    if (!*copy)
        *copy = new_field_if_room();
    if (*copy)
        copy_field(running->turns_back ? field : *copy, running->turns_back ? *copy : field);
    else
        running->is_kept = 0;
}

//: check_stable
// An unstable scheme makes short waves grow, long before they overflow: those of two nodes if the
// step is too long, and of about four with central differences of a flow.
static void check_stable(int line, const char *name, layer *field, double before, const struct loop *loop)
{
    const double size = largest(field);
    if (!(size > 10 * before))
        return;
    const double square = dot(field, field«, $x_has_next»);
    const int has_soared = before > 0 && size > 1e3 * before;
    @const long size_$x = $size;
    const long strides[] = {« $stride,» };
    for (int axis = 0; axis < DIMENSIONS && square > 0; axis++) {
        layer *const next = (layer *)((real *)field + strides[axis]);
        layer *const beyond = (layer *)((real *)next + strides[axis]);
        if (dot(field, next«, $x_has_next») <= (has_soared ? -0.4 : -0.8) * square || (has_soared && dot(field, beyond«, $x_has_next») <= -0.4 * square))
            fail(line, SHORTER_STEPS, "%s is unstable: it has grown to %.3g in waves of a few nodes, at step %ld of the ITER on line %d", name, size, loop->last, loop->line);
    }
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
    if (at != at) {
        not_finite(line, "a coordinate");
        at = low;
    }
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
