#include "measure.h"

static void regions(void) {
    for (int i = 0; i < REPEATS; i++) {
#pragma omp parallel
        __asm__ volatile("");
    }
}

static void barriers(void) {
#pragma omp parallel
    for (int i = 0; i < REPEATS; i++) {
#pragma omp barrier
    }
}

int main(void) {
    measure("region", regions);
    measure("barrier", barriers);
}
