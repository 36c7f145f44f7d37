enum colour { RED, GREEN = 5 };
static const int SIDE = 10;
static const double HALF = 0.5, THIRD = 1.0 / 3;

void narrow(unsigned char c, short s, _Bool b, float f) {
    c += 200;
    s++;
    s <<= 2L;
    b++;
    b = f;
    c *= 1.5;
    f += 0.1;
    f = -f * -2;
    c = ~c;
}

long mixed(int i, unsigned u, long l, unsigned long z, enum colour e) {
    i /= u;
    l += u;
    l %= z;
    return (i < u) + (l < u) + (e == GREEN) + !i;
}

double literals(void) {
    float inexact = 0.1, exact = 0.25, tenth = 0.1f;
    double rounded = 9007199254740993, huge = 18446744073709551615u, zero = -0.0;
    int folded = sizeof(long) * SIDE + GREEN + '\xff' + __builtin_offsetof(struct { int a, b; }, b);
    return HALF + THIRD + __builtin_inff() + __builtin_nan("");
}

long pointers(double *p, double *q, unsigned n, void *bytes) {
    p -= n;
    p++;
    n[q] = *(p - 1);
    bytes = bytes + 3;
    if (__builtin_expect(p < q && q, 0)) return 0;
    return p - q;
}
