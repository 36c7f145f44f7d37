// Walks over arrays and lists of children, functions that call each other, and structs as results.
// stats: goals > 0
#include <stdio.h>
#include <stdlib.h>

struct node { double weight; int count; struct node *children[4], *first, *next; };
struct summary { long nodes; int height; double weight; };

static struct node *grow(int depth, unsigned seed) {
    struct node *it = calloc(1, sizeof *it);
    it->weight = 1.0 / (1 + seed % 1000);
    for (; depth && it->count < 2 + (int)(seed >> 9) % 3; it->count++) {
        struct node *child = grow(depth - 1, seed * 69069u + it->count);
        child->next = it->first;
        it->first = it->children[it->count] = child;
    }
    return it;
}

static double over_array(const struct node *it) {
    double sum = it->weight;
    for (int i = 0; i < it->count; i++)
        sum += over_array(it->children[i]); // expect: parallel
    return sum;
}

static int over_list(const struct node *it) {
    int deepest = 0;
    for (const struct node *child = it->first; child; child = child->next) {
        int depth = over_list(child); // expect: parallel
        if (depth > deepest) deepest = depth;
    }
    return deepest + 1;
}

static struct summary combined(struct summary a, struct summary b) {
    struct summary both = {a.nodes + b.nodes, a.height, a.weight + b.weight};
    if (b.height + 1 > a.height) both.height = b.height + 1;
    return both;
}

static struct summary summarize(const struct node *it) {
    struct summary all = {1, 1, it->weight};
    for (int i = 0; i < it->count; i++)
        all = combined(all, summarize(it->children[i])); // expect: parallel
    return all;
}

struct extremes { int least, most; };

static struct extremes ends_of(const int *a, int lo, int hi) {
    if (hi - lo == 1) return (struct extremes){a[lo], a[lo]};
    struct extremes left = ends_of(a, lo, (lo + hi) / 2); // expect: parallel
    struct extremes right = ends_of(a, (lo + hi) / 2, hi);
    if (right.least < left.least) left.least = right.least;
    left.most = right.most > left.most ? right.most : left.most;
    return left;
}

static struct extremes threaded(struct extremes seed, int n) {
    if (n < 2) return (struct extremes){seed.most % 1000 + n, seed.least + 1};
    struct extremes first = threaded(seed, n - 1); // expect: serial, "result"
    return threaded(first, n - 2);
}

static int boxed(struct extremes seed, int n) {
    if (n < 2) return seed.least % 1000 + 1;
    seed.least = boxed(seed, n - 1); // expect: serial, "result"
    return boxed(seed, n - 2) + 1;
}

static long visits;
static double forest(const struct node *);

static double tree(const struct node *it) {
    visits++;
    return it->weight + forest(it->first); // expect: parallel
}

typedef const struct node *list;

static double forest(list it) {
    return it ? tree(it) / 2 + forest(it->next) : 0; // expect: parallel
}

static int worst(unsigned state, int depth);

static int best(unsigned state, int depth) {
    if (!depth) return state % 1001;
    int score = -1;
    for (int move = 0; move < 4; move++) {
        int own = worst(state * 40503u + move, depth - 1); // expect: parallel
        score = own > score ? own : score;
    }
    return score;
}

static int worst(unsigned state, int depth) {
    int a = best(state * 3 + 1, depth), b = best(state * 5 + 2, depth); // expect: parallel
    return a < b ? a : b;
}

static int turns;
static int pong(int n);
static int ping(int n) { return n < 2 ? turns : pong(n - 1) + 1; } // expect: serial, "`turns`"
static int pong(int n) {
    turns++;
    int a = ping(n);
    return a ^ ping(n - 1);
}

static long within(const int *costs, int at, int spent, int bound) {
    if (spent > bound) return 0;
    if (at == 20) return 1;
    return within(costs, at + 1, spent, bound) + within(costs, at + 1, spent + costs[at], bound); // expect: parallel
}

static int next_bound(unsigned state, int spent, int bound) {
    int estimate = spent + state % 5, least = 1 << 30;
    if (estimate > bound) return estimate;
    for (int move = 1; move < 4; move++) {
        int own = next_bound(state * 40503u + move, spent + move, bound); // expect: parallel
        if (own < least) least = own;
    }
    return least;
}

static int record = 1 << 30;

static void branch_and_bound(const int *costs, int at, int spent) {
    if (spent >= record) return;
    if (at == 20) record = spent;
    if (at == 20) return;
    branch_and_bound(costs, at + 1, spent + costs[at]); // expect: serial, "best so far"
    branch_and_bound(costs, at + 1, spent + 9);
}

int main(void) {
    static int numbers[20000];
    struct node *root = grow(9, 12345);
    for (int i = 0; i < 20000; i++) numbers[i] = (i + 1) * 2654435761u % 19997 % (i < 20 ? 17 : 20000);
    struct summary all = summarize(root);
    struct extremes ends = ends_of(numbers, 20, 20000), last = threaded((struct extremes){1, 2}, 18);
    printf("%a %d %ld %d %a\n", over_array(root), over_list(root), all.nodes, all.height, all.weight);
    printf("%d %d %d %d\n", ends.least, ends.most, last.least, boxed(ends, 18));
    double weight = tree(root);
    printf("%a %ld %d %d\n", weight, visits, best(1, 5), ping(18));
    branch_and_bound(numbers, 0, 0);
    printf("%ld %d %d\n", within(numbers, 0, 0, 40), next_bound(1, 0, 18), record);
}
