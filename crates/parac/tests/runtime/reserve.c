/* Reserved memory is aligned, separate, kept for the next region when small, and returned when big. */
#include "abi.h"
#include <assert.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static int is_mapped(char *address)
{
    unsigned char resident;
    return mincore(address - (unsigned long)address % getpagesize(), 1, &resident) == 0;
}

int main(void)
{
    struct __parac_region region;
    char *blocks[100];
    errno = EDOM;
    for (int round = 0; round < 3; round++) {
        assert(__parac_enter_3(&region));
        for (long at = 0; at < 100; at++) {
            long bytes = at * at * 500;
            blocks[at] = __parac_reserve_3(&region, bytes);
            assert(blocks[at] && (unsigned long)blocks[at] % 64 == 0);
            if (bytes)
                blocks[at][0] = blocks[at][bytes - 1] = at;
        }
        for (long at = 1; at < 100; at++)
            assert(blocks[at][0] == at && blocks[at][at * at * 500 - 1] == at);
        assert(!__parac_reserve_3(&region, -1) && !__parac_reserve_3(&region, __LONG_MAX__));
        assert(__parac_leave_3(&region, round % 2) == round % 2);
    }
    assert(errno == EDOM);

    __parac_enter_3(&region);
    char *small = __parac_reserve_3(&region, 20 << 20), *big = __parac_reserve_3(&region, 300 << 20);
    small[1000] = 42;
    assert(is_mapped(big));
    __parac_leave_3(&region, 1);
    assert(!is_mapped(big));
    __parac_enter_3(&region);
    assert(__parac_reserve_3(&region, 19 << 20) == small && small[1000] == 42);
}
