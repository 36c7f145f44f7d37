// The work of the matmul_flat workload, done by OpenBLAS.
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

void matmul(const double *a, const double *b, double *c, int n)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1.0, a, n, b, n, 0.0, c, n);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 900;
    size_t bytes = (size_t)n * n * sizeof(double);
    double *a = malloc(bytes);
    double *b = malloc(bytes);
    double *c = malloc(bytes);
    if (!a || !b || !c) {
        fprintf(stderr, "out of memory\n");
        return 1;
    }

    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            a[i * n + j] = ((i * 7 + j * 13) % 101) * 0.01 - 0.5;
            b[i * n + j] = ((i * 11 + j * 3) % 89) * 0.02 - 0.9;
        }
    }

    matmul(a, b, c, n);

    printf("n = %d, c[0][0] = %.6f\n", n, c[0]);
    printf("hash %016llx\n", (unsigned long long)hash_bytes(c, bytes, 1));
    free(a);
    free(b);
    free(c);
    return 0;
}
