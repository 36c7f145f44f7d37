#include "field.h"

static double climb(const double *from, int at) {
    return at == 0 ? from[0] : from[at] + climb(from, at / 2);
}

void gather(int n, double *to, const double *from, const int *index) {
    for (int i = 0; i < n; i++) to[i] = climb(from, index[i]);
}
