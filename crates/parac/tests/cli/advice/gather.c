/* One loop for each answer in version1.toml. A change here outdates both samples. */
int printf(const char *, ...);
double weigh(double);

enum { N = 1 << 18 };
static double x[N], y[N];
static int at[N];

void gather(int n, const int *from, const double *in, double *out) {
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int k = from[i]; k != 0; k = from[k] % k) sum += in[k] / (k + 1);
        out[i] = sum;
    }
}

void scatter(void) {
    for (int i = 0; i < N; i++)
        for (int k = at[i]; k < 2 * N; k += N + (y[k % N] < 0)) y[k % N] = y[k % N] / 3 + x[i];
}

void apply(void) {
    for (int i = 0; i < N; i++) x[i] = weigh(y[i]);
}

double total(void) {
    double sum = 0;
    for (int i = 0; i < N; i++) sum += at[i];
    return sum;
}

void clear(void) {
    for (int i = 0; i < N; i++) y[i] = x[i] / (i + 1);
}

int main(int argc, char **argv) {
    for (int i = 0; i < N; i++) at[i] = i * 5 % N, x[i] = i;
    gather(N, at, x, argc > 1 ? x : y);
    scatter();
    for (int round = 0; round < 3; round++) apply();
    clear();
    printf("%a %a\n", total(), y[7]);
}
