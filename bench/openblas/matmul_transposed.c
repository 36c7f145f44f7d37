// The work of the matmul_transposed workload, done by OpenBLAS.
// flags: -lopenblas
#include <cblas.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t rows, cols;
    float *data;
} Matrix;

static uint64_t hash_bytes(const void *data, size_t len, uint64_t h)
{
    const unsigned char *p = data;
    for (; len >= 8; p += 8, len -= 8) {
        uint64_t w;
        memcpy(&w, p, 8);
        h = (h ^ w) * 0x9e3779b97f4a7c15u;
        h ^= h >> 32;
    }
    while (len--)
        h = (h ^ *p++) * 0x100000001b3u;
    return h;
}

static Matrix matrix_create(size_t rows, size_t cols)
{
    Matrix m = { rows, cols, calloc(rows * cols, sizeof(float)) };
    if (m.data == NULL)
        exit(EXIT_FAILURE);
    return m;
}

static void matrix_fill(Matrix *m, unsigned seed)
{
    for (size_t i = 0; i < m->rows * m->cols; i++)
        m->data[i] = (int)(((unsigned)i + seed) * 2654435761u >> 20) / 2048.0f - 1.0f;
}

static void matrix_mul_bt(Matrix *c, const Matrix *a, const Matrix *b)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a->rows, b->rows, a->cols, 1.0f, a->data,
                a->cols, b->data, b->cols, 0.0f, c->data, c->cols);
}

int main(int argc, char **argv)
{
    size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 900;
    size_t m = n + n / 4, dim = n - n / 5;
    Matrix a = matrix_create(n, dim);
    Matrix b = matrix_create(m, dim);
    Matrix c = matrix_create(n, m);

    matrix_fill(&a, 17);
    matrix_fill(&b, 90001);
    matrix_mul_bt(&c, &a, &b);

    printf("%zu x %zu scores, first %.5f\n", c.rows, c.cols, c.data[0]);
    printf("hash %016llx\n", (unsigned long long)hash_bytes(c.data, n * m * sizeof(float), 1));
    free(a.data);
    free(b.data);
    free(c.data);
    return 0;
}
