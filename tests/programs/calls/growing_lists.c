// A list that grows by `realloc` is a serial part beside the heavy work.
// stats: guards_passed >= 3, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

struct list { double *items; size_t count, capacity; };

static double heavy(int i)
{
    double sum = 0;
    for (int k = 1; k < 40; k++)
        sum += sin(i * 0.37 * k) / k;
    return sum;
}

static void push(struct list *list, double item)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 4;
        list->items = realloc(list->items, list->capacity * sizeof item);
    }
    list->items[list->count++] = item;
}

int main(int argc, char **argv)
{
    int n = 3000 * argc, count = 0, capacity = 1, *hits = malloc(sizeof *hits);
    for (int i = 0; i < n; i++) // expect: parallel
        if (heavy(i) > 0.3) {
            if (count == capacity)
                hits = realloc(hits, (capacity *= 2) * sizeof *hits);
            hits[count++] = i;
        }
    show("hits", hits, count * sizeof *hits);

    double *peaks = NULL;
    count = capacity = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        double value = heavy(i);
        if (value < 1)
            continue;
        if (count == capacity) {
            capacity += 100;
            double *bigger = realloc(peaks, capacity * sizeof *peaks);
            if (!bigger) {
                fprintf(stderr, "out of memory\n");
                exit(1);
            }
            peaks = bigger;
        }
        peaks[count++] = value;
    }
    show("peaks", peaks, count * sizeof *peaks);

    struct list list = {0};
    for (int i = 0; i < n; i++) // expect: parallel
        push(&list, heavy(i));
    show("list", list.items, list.count * sizeof *list.items);

    for (int i = 0; i < n; i++) // expect: serial
        push(&list, heavy(list.items[list.count - 1] * 100));
    show("fed back", list.items, list.count * sizeof *list.items);
}
