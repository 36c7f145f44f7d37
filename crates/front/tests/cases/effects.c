int g;
int next(void);
static int twice(int x) { return 2 * x; }

void assignments(int *a, char *b, int i, int j) {
    a[i] = b[j] = 300;
    a[i++] += j;
    j = a[i]--;
    i = (j = 2, ++j);
    a[twice(i)] += a[j];
    a[i++] = next();
}

int conditional(int *a, int i, int j) {
    int both = i && (j = a[i]);
    i || (a[0] = 1);
    i ? j++ : j--;
    return both ? a[i++] : j;
}

int open_order(int *a) {
    a[g++] = next();
    a[next()] += g;
    int x, y = g + (x = next());
    y = a[g] = next();
    return next() + g;
}

int statement_expressions(int a, int b) {
    int larger = ({ int x = a, y = b; x > y ? x : y; });
    return larger + ({ while (a) a--; b; });
}
