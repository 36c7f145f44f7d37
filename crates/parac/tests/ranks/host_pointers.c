/* Each comment is part of an error at its line, in a build for ranks. On threads all of this is fine. */
#include <parac.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct linked { int *data; };
struct sized { int count; double values[]; };
static int *table, numbers[4];
parac_method elsewhere;

static void by_global(parac_oid self, void *state, const void *args) {
    table[0]++; // `by_global` may follow a pointer into the host's memory: `table`
}

static void by_state(parac_oid self, void *state, const void *args) {
    ((struct linked *)state)->data[0]++; // `by_state` may follow a pointer
}

static void by_copy(parac_oid self, void *state, const void *args) {
    int *data;
    memcpy(&data, args, sizeof data); // `by_copy` may follow a pointer
    ++*data;
}

void by_text(parac_oid self, void *state, const void *args) {
    void *data;
    sscanf(args, "%p", &data); // `by_text` may follow a pointer
    ++*(int *)data;
}

static int read_at(long address) {
    return *(int *)address; // `by_number` may follow a pointer
}

void by_number(parac_oid self, void *state, const void *args) { *(int *)state = read_at(*(const long *)args); }

static void by_library(unsigned long self, void *state, const void *args) {
    *(int *)state = rand(); // `by_library` cannot call `rand`
}

static void harmless(parac_oid self, void *state, const void *args) {
    struct sized *own = state;
    double *copy = malloc(sizeof *copy);
    *copy = own->values[own->count] + numbers[1];
    sscanf(args, "%lf", copy);
    parac_call(self, elsewhere, copy, sizeof *copy);
    free(copy);
}

static void no_method(parac_oid id, void *state, const void *args) { table = state; }

void run(parac_oid id) {
    parac_method *const some[] = { by_global, by_state, by_copy, harmless };
    for (int i = 0; i < 4; i++) parac_call(id, some[i], 0, 0);
    parac_each(0, by_library, 0, 0);
    no_method(id, numbers, 0);
}
