#include <fenv.h>

int raises(double *a, int n) {
    for (int i = 0; i < n; i++) {
        double may_overflow = a[i] * 3, copy = a[i];
        a[i] = 0;
    }
    return fetestexcept(FE_OVERFLOW);
}
