#include <math.h>
#include <stddef.h>

typedef struct { size_t rows, cols; float *data; } Matrix;

static float dot(const float *x, const float *y, size_t n) {
    float sum = 0;
    while (n--) sum += *x++ * *y++;
    return sum;
}

void product(Matrix *c, const Matrix *a, const Matrix *b) {
    for (size_t i = 0; i < a->rows; i++)
        for (size_t j = 0; j < b->rows; j++)
            c->data[i * c->cols + j] = dot(a->data + i * a->cols, b->data + j * b->cols, a->cols);
}

void rows(double **a, double **c, int n) {
    for (int i = 0; i < n; i++) {
        const double *row = a[i];
        for (int j = 0; j <= i; j++) {
            double t = row[j];
            c[i][j] += t * 2;
        }
    }
}

void unsigned_counters(size_t n, unsigned m, double a[n][m]) {
    for (size_t i = n; i-- > 0;)
        for (unsigned j = 0; j + 1 < m; j++) a[i][j] = 0;
    for (size_t i = n - 1; i < n; i--)
        for (unsigned j = 1; j <= m; j++) a[i][j] = 0;
}

void sparse(int n, const int *start, const size_t *wide, const int *column, double *y) {
    for (int i = 0; i < n; i++) {
        for (int k = start[i]; k < start[i + 1]; k++) y[i] += y[column[k]];
        for (size_t k = wide[i]; k < wide[i + 1]; k++) y[i] += column[k];
    }
}

void dead_values(double *a, int n) {
    for (int i = 0; i < n; i++) {
        double sets_errno = log(a[i]), unused = a[i] / 3;
        a[i] = 0;
    }
}

void not_counted(const char *s, char *d) {
    while (*s) *d++ = *s++;
}
