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

long test_three_buffers(long a, long b, int *p) {
    int *x = p, *y = p + 8, *z = p + 16, *old;
    for (long t = b; t < a; t += 2) {
        for (int i = 0; i < (b & 3); i++) z[i] = x[i] + 2 * y[i] + t;
        old = x, x = y, y = z, z = old;
        z[7] += t;
    }
    return (x - p) * 10000 + (y - p) * 100 + (z - p);
}

long test_pair_and_triple(long a, long b, int *p) {
    int *x = p, *y = p + 8, *old, level = 2, side = b;
    for (long t = a; t > 0; t--) {
        old = x, x = y, y = old;
        for (int i = 0; i < b; i++) x[i] += y[level] + side + t;
        level = (level + 1) % 3;
        side = 1 - side;
    }
    return (x - p) * 1000 + level * 100 + side;
}

long test_flip_from_another_start(long a, long b, int *p) {
    int cur = 1;
    if (b > 1) cur = 0;
    for (int t = 0; t < a; t++, cur = !cur)
        for (int i = 0; i < b; i++) p[8 * cur + i] += t + 1;
    return cur;
}

long test_table_of_buffers(long a, long b, int *p) {
    int *grids[3] = { p, p + 8, p + 16 };
    for (int t = 1; t <= a; t++)
        for (int i = 0; i < b; i++) grids[t % 3][i] = grids[(t - 1) % 3][i] + t;
    return 0;
}

long test_branches_as_values(long a, long b, int *p) {
    int count = 0, least = 9, x = 1, y = 2;
    unsigned product = 1, mask = -1;
    short best = -9;
    for (int i = 0; i < 8; i++) {
        p[i] = (a * i + b) % 7;
        short value = p[i];
        if (value > 0) {
            if (value & 1) count++;
            else count -= value, product *= value;
            least = least < value ? least : value;
        } else
            mask &= ~(1u << i);
        if (value != 3 && value > best) best = value;
        if (value & 2) {
            int t = x;
            x = y + i, y = t;
            p[8 + i] = x;
        } else {
            y = x - y;
            p[8 + i] = y;
        }
        count = value + count + i;
    }
    p[20] = count, p[21] = least, p[22] = product, p[23] = mask, p[24] = best;
    return x * 100 + y;
}

long test_short_loops(long a, long b, int *p) {
    int k = -1;
    for (int i = 0; i < a; i++) {
        int d[3];
        for (k = 0; k < 3; k++) d[k] = p[i + k] + k * b;
        for (int j = i + 2; j >= i - 1; j -= 2)
            for (int m = 0; m < 2; m++) p[j + 1] += d[m] * j + d[2];
        for (int none = 3; none < 3; none++) p[0] = 0;
    }
    return k;
}

long test_best_with_position(long a, long b, int *p) {
    int most = b, first = -1, least = 2 - b, last = -1, share = -1;
    for (int i = 0; i < 64; i += 9) p[i] = i % 5;
    for (int i = 0; i < a; i++)
        for (int j = 0; j < i; j++) {
            int x = (p[j] + i * j + b) % 4;
            if (x > most) most = x, first = i * 8 + j;
            if (j != 1 && least >= x) last = i * 8 + j, least = x, share = 100 / (x + 9);
        }
    p[0] = most, p[1] = first, p[2] = least, p[3] = last;
    return share;
}

long test_error_path(long a, long b, int *p) {
    for (int i = 0; i < a; i++) {
        if (i > b) return -1;
        else p[i] = i + 1;
    }
    return 0;
}
