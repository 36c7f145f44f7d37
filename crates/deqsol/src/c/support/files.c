//: describe_mesh moved
// The formats are in a library that `parac cc` links, and `parac path formats` names.
struct parac_mesh {
    long dimensions, bytes;
    long nodes[3];
    const double *coordinates[3];
    const char *names[3];
};

// The fields that are being written or read.
static layer *const *moved;

static struct parac_mesh describe_mesh(void)
{
    struct parac_mesh mesh = { .dimensions = DIMENSIONS, .bytes = sizeof(real) };
    @mesh.nodes[$a] = $nodes;
    @mesh.coordinates[$a] = $x_nodes + HALO;
    @mesh.names[$a] = $name;
    return mesh;
}

//: write_fields
const char *__parac_write_fields_1(const char *path, long number, const struct parac_mesh *mesh, long count, const char *const *names, long slice_axis, long slice_node, void (*fetch)(long field, long first, long count, double *to));

static void fetch_slab(long field, long first, long count, double *to)
{
    layer *const from = moved[field];
    @for (long $i = 0; $i < $extent; $i++)
        to[$dense] = from«[HALO + ($slab$i)$wraps]»;
}

static void write_fields(int line, const char *path, long number, long count, layer *const *fields, const char *const *names, long slice_axis, long slice_node)
{
    if (is_spoiled)
        return;
    const struct parac_mesh mesh = describe_mesh();
    moved = fields;
    const char *const error = __parac_write_fields_1(path, number, &mesh, count, names, slice_axis, slice_node, fetch_slab);
    if (error)
        fail(line, NULL, "%s", error);
}

//: read_field
const char *__parac_read_field_1(const char *path, const struct parac_mesh *mesh, const char *name, void (*store)(long first, long count, const double *from));

static void store_slab(long first, long count, const double *from)
{
    layer *const to = moved[0];
    @for (long $i = 0; $i < $extent; $i++)
        to«[HALO + $slab$i]» = from[$dense];
}

static void read_field(int line, const char *path, layer *field, const char *name)
{
    const struct parac_mesh mesh = describe_mesh();
    moved = &field;
    const char *const error = __parac_read_field_1(path, &mesh, name, store_slab);
    if (error)
        fail(line, NULL, "%s", error);
}
