// A table that is filled through several running indexes, with a score that a callee looks up.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"
#include <ctype.h>

struct scoring { _Bool ignores_case, has_default; int gap, bonus[128]; };

static int score(const struct scoring *scoring, char a, char b)
{
    if (scoring->ignores_case)
        a = tolower(a), b = tolower(b);
    if (a == b)
        return scoring->bonus[(size_t)a];
    if (!scoring->has_default) {
        fprintf(stderr, "no score for %c and %c\n", a, b);
        exit(1);
    }
    return -2;
}

static int greater(int a, int b)
{
    return a > b ? a : b;
}

static __attribute__((noinline)) void fill(const struct scoring *scoring, const char *a, const char *b,
                                           size_t width, size_t height, int *best)
{
    size_t columns = width - 1, rows = height - 1;
    size_t corner = 0, above = 1, left = width, here = width + 1;
    for (size_t j = 0; j < rows; j++) { // expect: parallel, "wavefront"
        for (size_t i = 0; i < columns; i++) {
            int gapped = greater(best[above], best[left]) - scoring->gap;
            best[here] = greater(best[corner] + score(scoring, a[i], b[j]), gapped);
            here++, left++, above++, corner++;
        }
        here++, left++, above++, corner++;
    }
}

int main(void)
{
    struct scoring scoring = {.ignores_case = 1, .has_default = 1, .gap = 3};
    FILL(scoring.bonus, 128, at % 5 + 1);
    EACH_SIZE(n) {
        size_t width = 3 * n + 1, height = 2 * n + 2;
        char *a = malloc(width), *b = malloc(height);
        int *best = calloc(width * height, sizeof *best);
        FILL(a, width, "acgtACGT"[draw() % 8]);
        FILL(b, height, "acgtACGT"[draw() % 8]);
        fill(&scoring, a, b, width, height, best);
        show("best", best, width * height * sizeof *best);
    }
}
