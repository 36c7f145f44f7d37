/* Objects from plain C. The first argument names a scene. A comment marks the line of each error. */
#include <parac.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { ITEM, TALLY, WORKER };
enum { ITEMS = 20000, GROUPS = 12, MEMBERS = 3, ROUNDS = 20 };

struct item { parac_oid own; long value; char padding[]; };
struct tally { long count, sum, strangers; parac_oid ids; };
struct worker { int number, place; parac_oid next; double work; };

static int places[GROUPS * MEMBERS];

static void nothing(parac_oid self, void *state, const void *args) {}

static void add(parac_oid self, void *state, const void *args) {
    struct item *item = state;
    item->own = self;
    item->value += *(const long *)args;
}

static void take(parac_oid self, void *state, const void *args) {
    struct tally *tally = state;
    const struct tally *more = args;
    *tally = (struct tally){ tally->count + 1, tally->sum + more->sum, tally->strangers + more->strangers, tally->ids ^ more->ids };
}

static void count(parac_oid self, void *state, const void *args) {
    const struct item *item = state;
    parac_call(*(const parac_oid *)args, take, &(struct tally){ 1, item->value, item->own != self, self }, sizeof(struct tally));
}

static void show(parac_oid self, void *state, const void *args) {
    const struct tally *tally = state;
    printf("%ld items, sum %ld, %ld strangers, ids %lx\n", tally->count, tally->sum, tally->strangers, tally->ids);
}

static void report(void) {
    parac_oid tally = parac_new(TALLY, NULL, sizeof(struct tally));
    parac_each(ITEM, count, &tally, sizeof tally);
    parac_quiet();
    parac_call(tally, show, NULL, 0);
    parac_delete(tally);
    parac_quiet();
}

/* Gives the id of an object that it has deleted, which is the youngest. */
static parac_oid populate(void) {
    for (long i = 0; i < ITEMS; i++) {
        parac_oid item = parac_new(ITEM, NULL, sizeof(struct item) + (i == 7 ? 1 << 20 : i % 23));
        if (i % 10 == 0) parac_move(item, i % 7 % parac_count());
        parac_call(item, add, &i, sizeof i);
    }
    parac_oid last = parac_new(ITEM, NULL, 0);
    parac_delete(last);
    return last;
}

static void toil(parac_oid self, void *state, const void *args) {
    struct worker *worker = state;
    int left = *(const int *)args - 1;
    for (int i = 0; i < 2000; i++) worker->work = worker->work * 0.5 + i;
    places[worker->number] = parac_self();
    if (left > 0) parac_call(worker->next, toil, &left, sizeof left);
}

static void link_to(parac_oid self, void *state, const void *args) {
    ((struct worker *)state)->next = *(const parac_oid *)args;
}

/* Rings of workers lie across the first elements. Prints the element of each, before and after. */
static void balance(int groups, int members) {
    parac_oid ids[GROUPS * MEMBERS];
    for (int i = 0; i < groups * members; i++)
        ids[i] = parac_new_on(i % 2, WORKER, &(struct worker){ i }, sizeof(struct worker));
    for (int i = 0; i < groups * members; i++)
        parac_call(ids[i], link_to, &ids[i - i % members + (i + 1) % members], sizeof *ids);
    for (int pass = 0; pass < 3; pass++) {
        for (int g = 0; g < groups; g++) parac_call(ids[g * members], toil, &(int){ ROUNDS * members }, sizeof(int));
        parac_balance();
        for (int i = 0; i < groups * members; i++) printf("%d ", places[i]);
        printf("\n");
    }
}

static void impatient(parac_oid self, void *state, const void *args) {
    parac_quiet(); // impatient: a method cannot call parac_quiet
}

static void stuck(parac_oid self, void *state, const void *args) {
    parac_read(parac_cell_new(), NULL, 0); // stuck: a method on element 1 waits for a cell
}

static void posthumous(parac_oid self, void *state, const void *args) {
    parac_delete(self);
    parac_call(self, nothing, NULL, 0); // posthumous: cannot call object
}

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

#define SCENE(name) if (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    parac_oid one = parac_new_on(parac_count() > 1, WORKER, NULL, 0);
    SCENE("save") {
        parac_oid deleted = populate();
        parac_save(argv[2]); // unwritable: cannot save the objects to
        report();
        printf("%lu\n", deleted);
    }
    SCENE("load") {
        parac_new(ITEM, NULL, sizeof(struct item));
        parac_load(argv[2]);
        report();
        printf("%lu\n", parac_new(ITEM, NULL, 0));
    }
    SCENE("keep_saving") for (populate();; parac_each(ITEM, add, &(long){ 1 }, sizeof(long))) parac_save(argv[2]);
    SCENE("groups") balance(GROUPS, MEMBERS);
    SCENE("ring") balance(1, GROUPS * MEMBERS);
    SCENE("memory") {
        long before = peak_kilobytes(), size = atol(argv[2]), objects = atol(argv[3]);
        for (long i = 0; i < objects; i++) parac_new(ITEM, NULL, size);
        parac_quiet();
        printf("%ld\n", (peak_kilobytes() - before) * 1024 / objects - size);
    }
    SCENE("deleted") {
        printf("%lu", one);
        parac_move(one, 0);
        parac_delete(one);
        parac_call(one, nothing, NULL, 0); // deleted: cannot call object
        parac_quiet();
    }
    SCENE("unknown") parac_move(123456789, 0); // unknown: cannot move object 123456789
    SCENE("zero") parac_delete(0); // zero: cannot delete object 0
    SCENE("nowhere") parac_move(one, parac_count()); // nowhere: element 3 is out of range
    SCENE("null") parac_call(one, NULL, NULL, 0); // null: the method is null
    SCENE("huge") parac_call(one, nothing, argv, -1); // huge: 18446744073709551615 bytes are too many
    SCENE("impatient") parac_call(one, impatient, NULL, 0);
    SCENE("stuck") parac_call(one, stuck, NULL, 0);
    SCENE("posthumous") parac_call(one, posthumous, NULL, 0);
    SCENE("unwritable") return main(3, (char *[]){ "", "save", "no/such/folder" });
}
