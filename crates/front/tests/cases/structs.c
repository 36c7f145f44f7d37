typedef struct { double x, y; } vec;
struct shape { int id; union { float size; int bits; }; struct { vec at; struct { char tag; }; }; };
vec random_vec(void);

static vec add(vec a, vec b) { return (vec){a.x + b.x, a.y + b.y}; }

void values(vec *v, vec **w, int i) {
    v[i] = add(add(v[0], v[1]), add(v[2], v[3]));
    **w = (vec){.y = v->x};
    v[0] = i ? v[1] : v[2];
    v->x = add(v[0], v[1]).y;
    v[1] = random_vec();
    v[2] = add(random_vec(), random_vec());
}

void members(struct shape *s) {
    s->size = s->at.y + s[1].tag;
}

void initializers(vec v, int n) {
    int small[4] = {1, [2] = n, 3};
    struct { vec a; int b[2]; vec c; } elided = {v, 1, 2, .c.y = 3};
    vec rows[2] = {{1}, 2, 3};
    int overridden[2] = {1, 2, [0] = 3};
    int ranged[2] = {[0 ... 1] = n};
    int large[100] = {n};
    int braced = {n};
}

vec recursive(int n) { return n ? add(recursive(n - 1), recursive(n - 1)) : (vec){0}; }

vec recursive_writer(int *n) {
    --*n;
    return add(recursive_writer(n), recursive_writer(n));
}

int counted_by_initializer(int n) {
    int rows[][3] = {{1}, {n}};
    return rows[1][2];
}
