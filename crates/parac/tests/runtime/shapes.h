/* The trees that the recursions walk. */

#include <stdlib.h>

struct node { struct node *left, *right; long value; };

static inline struct node *new_node(struct node *left, struct node *right, long value) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){left, right, value};
    return node;
}

static inline struct node *full_tree(int depth) {
    return depth ? new_node(full_tree(depth - 1), full_tree(depth - 1), depth) : 0;
}

static inline long child_of(unsigned long parent, int child) {
    unsigned long hash = parent + (child + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    return hash ^ hash >> 31;
}
