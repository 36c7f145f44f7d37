/* Each `test_` function is also run, with and without the region of its last loop.
   Globals start with different letters, which give them their addresses. */
struct point { int x, y; };
int counter, limit, table[100];

static int clamp(int v, int lo, int hi) {
    if (v < lo) return lo;
    if (v > hi) return hi;
    return v;
}

static int find(const int *p, int rows, int key) {
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < 2; c++)
            if (p[2 * r + c] == key) return r;
    return -1;
}

static unsigned next(unsigned *state) { return *state = *state * 5 + 1; }

static struct point add(struct point a, struct point b) {
    struct point sum = {a.x + b.x, a.y + b.y};
    return sum;
}

long test_ladder(long a, long b, int *p) {
    for (int i = 0; i < a; i++) p[clamp(i - 1, 0, b)] += i;
    return 0;
}

long test_return_from_loop(long a, long b, int *p) {
    p[3] = 2;
    for (int i = 0; i < a; i++) table[i] = i > 0 && find(p, b, i) >= 0 ? 10 / i : 7;
    return 0;
}

long test_callee_writes(long a, long b, int *p) {
    unsigned state = b;
    for (int i = 0; i < clamp(a, 1, 6); i++) p[i] = next(&state) >> 1;
    return state;
}

long test_structs(long a, long b, int *p) {
    struct point total = {1, b};
    for (int i = 0; i < a; i++) total = add(total, (struct point){p[i], i});
    return total.x * 100 + total.y;
}

long test_global_counter(long a, long b, int *p) {
    limit = b;
    for (counter = a; counter < limit; counter += 2) p[counter] = counter;
    return counter;
}

long test_continue(long a, long b, int *p) {
    for (int i = 0; i < a; i++) {
        if (i == b) continue;
        if (i & 1) {
            p[i] = 1;
            if (i > b) continue;
        }
        p[i] += 2;
    }
    return 0;
}

long test_walk_a_nest(long a, long b, int *p) {
    int k = 3;
    for (int i = 0; i < a; i++)
        for (int j = 0; j < b; j++, k += 2) *p++ = k;
    *p = 1;
    return k;
}

long test_walk_rows(long a, long b, int *p) {
    for (int i = 0; i < a; i++)
        for (int *end = p + b; p < end; p++) *p = i + 1;
    return 0;
}

long test_walk_down(long a, long b, int *p) {
    int *q = p + a;
    for (; q >= p + b; q -= 2) *q = 1;
    return q - p;
}

long test_step_is_loaded(long a, long b, int *p) {
    int k = 0, *step = a > 0 ? table : 0;
    table[0] = b;
    for (int i = 0; i < a; i += 2, k += *step) p[k] = i;
    return k;
}

long test_second_bound_is_loaded(long a, long b, int *p) {
    int i, *end = a > 0 ? table : 0;
    table[0] = b;
    for (i = 0; i < a && i < *end; i++) p[i] = 1;
    return i;
}

long test_bound_is_stored(long a, long b, int *p) {
    p[0] = a;
    for (int i = 0; i < p[0]; i++) p[i] = b;
    return 0;
}

long test_swap(long a, long b, int *p) {
    long x = 1, y = b, t;
    for (int i = 0; i < a; i++) {
        t = x, x = y, y = t;
        p[i] = x;
    }
    return x - 2 * y;
}

long test_webs(long a, long b, int *p) {
    int i, j = -1, s = -2;
    for (i = 0; i < a; i++) {
        for (s = 0, j = 0; j < i; j++) s += p[j];
        p[i] = s + 1;
        for (s = 1, j = 0; j < b; j++) s ^= p[j];
    }
    return i * 10000 + j * 100 + s;
}

long test_do_assigns(long a, long b, int *p) {
    for (int i = 0; i < a; i++) {
        int j = 0, last;
        do last = p[j] + j;
        while (++j < b);
        p[i] = last;
    }
    return 0;
}
