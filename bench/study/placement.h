// With the argument `placed`, a program deals its initial goals round the elements.
#include <string.h>

static int asks_for_placement(int argc, char **argv) {
    return argc > 1 && strcmp(argv[1], "placed") == 0;
}

#define SPAWN_INITIAL(is_placed, number, call)             \
    do {                                                   \
        if (is_placed) {                                   \
            spawn((number) % parac_count()) call;          \
        } else {                                           \
            spawn call;                                    \
        }                                                  \
    } while (0)
