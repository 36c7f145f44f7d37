/* Each line with a `report:` comment must be reported once, in those words, and no other line. */
#include <stdio.h>
#include <stdlib.h>

struct holder { int before, cells[3], after; };
static int table[4] = {10, 11, 12, 13};

static int last(const int a[4], int i) { return a[i]; } /* report: out of bounds; index 4; extent 4 */

static int cell(int rows, int columns, int a[rows][columns], int j)
{
    return a[0][j]; /* report: out of bounds; index 3; extent 3 */
}

int main(int argc, char **argv)
{
    int zero = argc - 1, three = zero + 3, four = zero + 4, far = zero + 1000000000;
    int grid[4][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}}, (*rows)[3] = grid;
    double line[three], cube[2][three][four];
    struct holder h = {1, {2, 3, 4}, 5}, *held = &h;
    long *heap = malloc(three * sizeof *heap);
    short (*matrix)[four] = malloc(sizeof(short[three][four]));
    char *bytes;

    printf("%d\n", table[four]);       /* report: out of bounds; table; index 4; extent 4 */
    printf("%d\n", table[zero - 1]);   /* report: out of bounds; index -1; extent 4 */
    printf("%d\n", four[table]);       /* report: out of bounds; index 4 */
    table[far] = 14;                   /* report: out of bounds; index 1000000000 */
    printf("%d\n", table[3]);
    __atomic_store_n(&table[four], 14, __ATOMIC_RELAXED); /* report: out of bounds; index 4 */
    printf("%d\n", grid[four][0]);     /* report: out of bounds; index 4; extent 4 */
    printf("%d\n", grid[0][three]);    /* report: out of bounds; grid[0]; index 3; extent 3 */
    printf("%d\n", *grid[four]);       /* report: out of bounds; index 4; extent 4 */
    printf("%d\n", rows[1][three]);    /* report: out of bounds; index 3; extent 3 */
    printf("%d\n", (*rows)[three]);    /* report: out of bounds; index 3; extent 3 */
    h.cells[three] = 6;                /* report: out of bounds; h.cells; index 3; extent 3 */
    held->cells[zero - 1]++;           /* report: out of bounds; index -1; extent 3 */
    printf("%d %d %d %d\n", h.before, h.cells[0], h.cells[2], h.after);
    printf("%d\n", (int)(&table[four + 1] - table)); /* report: out of bounds; index 5; extent 4 */
    printf("%d %d\n", last(table, four), cell(4, 3, grid, three));

    three = 100;
    line[four] = 1;                    /* report: out of bounds; index 4; extent 3 */
    cube[1][four][0] = 1;              /* report: out of bounds; index 4; extent 3 */
    cube[1][2][far] = 1;               /* report: out of bounds; index 1000000000; extent 4 */
    heap[zero + 3] = 1;                /* report: out of bounds; heap; index 3; extent 3 */
    heap = realloc(heap, 5 * sizeof *heap);
    heap[four] = 1;
    heap[four + 1] += 1;               /* report: out of bounds; index 5; extent 5 */
    matrix[four][0] = 1;               /* report: out of bounds; index 4; extent 3 */
    matrix[0][four] = 1;               /* report: out of bounds; index 4; extent 4 */
    bytes = (char *)calloc(four, 2);
    bytes[8] = 1;                      /* report: out of bounds; index 8; extent 8 */
    printf("%ld %d\n", heap[4], bytes[7]);
    return argv[argc] != NULL;
}
