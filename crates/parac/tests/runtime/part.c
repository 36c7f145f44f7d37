/* A function called NAME that enters one parallel region. */
#include "abi.h"
#include <assert.h>

static void task(void *squares, long worker, long index)
{
    ((long *)squares)[index] = index * index;
}

void NAME(void)
{
    long squares[100] = { 0 };
    __parac_tasks_3(100, 4, task, squares);
    assert(squares[99] == 99 * 99);
}
