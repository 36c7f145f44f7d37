int printf(const char *, ...);
double a[1 << 20];
int main(void) {
    for (int i = 0; i < 1 << 20; i++)
        a[i] = 1. / (i + 1) / (i + 1) / (i + 1) / (i + 1);
    printf("%g\n", 32 * a[1]);
}
