void *malloc(unsigned long);

void parameters(int n, int m, double a[n][m], float b[restrict static n][3][m], int c[][m]) {
    m = 0;
    a[1][2] = b[1][2][3] + c[1][2];
    a++;
    n = sizeof *b + sizeof a;
}

void pointers(int n, int m, void *previous) {
    double (*a)[n][m] = malloc(sizeof(double[n][m]));
    float (*t)[n + 1] = previous;
    int (*u)[m] = (int (*)[m])malloc(n * sizeof *u);
    (*a)[1][2] = t[1][2];
    parameters(n, m, *a, previous, u);
}

void objects(int n) {
    double a[n][4], b[2][n];
    a[1][2] = b[1][2];
}

void named(int n, void *p) {
    typedef double row[n];
    row *a = p;
    a[1][2] = 0;
    double (*b)[n++] = p;
    ((double (*)[n])p)[1][2] = 0;
}
