/* Three recursions with a spawn at every call: Fibonacci, a tree's sum, and an unbalanced search. */

#include "recursion.h"
#include "shapes.h"

#define FIBONACCI(f, spawn, call, join, watch)                                                    \
    long a, b;                                                                                    \
    if (x < 2) return x;                                                                          \
    watch;                                                                                        \
    CHARGE(30);                                                                                   \
    spawn(a, f, x - 1);                                                                           \
    b = call(f, x - 2);                                                                           \
    join;                                                                                         \
    return a + b;
RECURSION(fibonacci, FIBONACCI)

#define SUM(f, spawn, call, join, watch)                                                          \
    const struct node *node = (const struct node *)x;                                             \
    long a, b;                                                                                    \
    if (!node) return 0;                                                                          \
    watch;                                                                                        \
    spawn(a, f, node->left);                                                                      \
    b = call(f, node->right);                                                                     \
    join;                                                                                         \
    return node->value + a + b;
RECURSION(sum, SUM)

/* A node has four children or none, and just under one on average: a few subtrees hold nearly all. */
#define SEARCH(f, spawn, call, join, watch)                                                       \
    long sizes[4], size = 1;                                                                      \
    CHARGE(100);                                                                                  \
    if ((x & 0xffff) >= 16370) return 1;                                                          \
    watch;                                                                                        \
    for (int i = 0; i < 4; i++) spawn(sizes[i], f, child_of(x, i));                               \
    join;                                                                                         \
    for (int i = 0; i < 4; i++) size += sizes[i];                                                 \
    return size;
RECURSION(search, SEARCH)

/* The size of x such trees. */
static inline long forest(long x) {
    long *sizes = malloc(x * sizeof *sizes), size = 0;
    GOALS;
    for (int i = 0; i < x; i++) OFFERING_SPAWN(sizes[i], search, child_of(0, i));
    JOIN;
    for (int i = 0; i < x; i++) size += sizes[i];
    free(sizes);
    return size;
}
