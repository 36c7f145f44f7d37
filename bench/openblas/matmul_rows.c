// The work of the matmul_rows workload, done by OpenBLAS, which needs the rows in one block.
// flags: -lopenblas
#include <cblas.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

double **new_matrix(int rows, int cols)
{
    int i;
    double **m = (double **)malloc(rows * sizeof(double *));
    double *block = (double *)malloc((size_t)rows * cols * sizeof(double));
    for (i = 0; i < rows; i++)
        m[i] = block + (size_t)i * cols;
    return m;
}

void free_matrix(double **m)
{
    free(m[0]);
    free(m);
}

void multiply(double **A, double **B, double **C, int n)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, A[0], n, B[0], n, 0.0,
                C[0], n);
}

int main(int argc, char *argv[])
{
    int n = argc > 1 ? atoi(argv[1]) : 700;
    int i, j;
    double total;
    uint64_t h = 1;
    double **P = new_matrix(n, n);
    double **P2 = new_matrix(n, n);
    double **P4 = new_matrix(n, n);

    for (i = 0; i < n; i++) {
        total = 0;
        for (j = 0; j < n; j++) {
            P[i][j] = 1 + (i * j + 3 * i + j) % 37;
            total += P[i][j];
        }
        for (j = 0; j < n; j++)
            P[i][j] /= total;
    }

    multiply(P, P, P2, n);
    multiply(P2, P2, P4, n);

    for (i = 0; i < n; i++)
        h = hash_bytes(P4[i], n * sizeof(double), h);
    printf("return probability after 4 steps: %.9f\n", P4[0][0]);
    printf("hash %016llx\n", (unsigned long long)h);
    free_matrix(P);
    free_matrix(P2);
    free_matrix(P4);
    return 0;
}
