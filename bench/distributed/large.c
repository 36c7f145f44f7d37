// The four problems at sizes for a cluster, with only a checksum for output. The argument names one.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define EACH(i, from, to) for (long i = from; i < to; i++)

typedef struct {
    double x, y, z, vx, vy, vz, mass;
} Body;

// Unlike `malloc`, this may exceed the memory of the host's node.
static void *reserve(long bytes)
{
    return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static long checksum(const double *values, long count)
{
    long sum = 0;
    EACH(i, 0, count) sum += (long)(values[i] * 1000);
    return sum;
}

static long jacobi2d(long n, int steps)
{
    double *u = reserve(8 * n * n), *v = reserve(8 * n * n), *f = reserve(8 * n * n);
    EACH(i, 0, n) EACH(j, 0, n) u[i * n + j] = v[i * n + j] = 1 + i * 1e-5, f[i * n + j] = j * 1e-9;
    for (int step = 0; step < steps; step++) {
        EACH(i, 1, n - 1) EACH(j, 1, n - 1)
            v[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                                   u[i * n + j + 1] + f[i * n + j]);
        double *old = u;
        u = v;
        v = old;
    }
    return checksum(u, n * n);
}

static long heat3d(long n, int steps)
{
    enum { SIDE = 512 };
    double(*t)[SIDE][SIDE] = reserve(n * sizeof *t), (*next)[SIDE][SIDE] = reserve(n * sizeof *t);
    EACH(i, 0, n) EACH(j, 0, SIDE) EACH(k, 0, SIDE) t[i][j][k] = next[i][j][k] = 293 + (i ^ j ^ k) % 8;
    for (int step = 0; step < steps; step++) {
        EACH(i, 1, n - 1) EACH(j, 1, SIDE - 1) EACH(k, 1, SIDE - 1)
            next[i][j][k] = t[i][j][k] + 0.13 * (t[i - 1][j][k] + t[i + 1][j][k] + t[i][j - 1][k] + t[i][j + 1][k] +
                                                 t[i][j][k - 1] + t[i][j][k + 1] - 6 * t[i][j][k]);
        EACH(i, 1, n - 1) EACH(j, 1, SIDE - 1) EACH(k, 1, SIDE - 1) t[i][j][k] = next[i][j][k];
    }
    return checksum(**t, n * SIDE * SIDE);
}

static long matmul(long n)
{
    double *a = reserve(8 * n * n), *b = reserve(8 * n * n), *c = reserve(8 * n * n);
    EACH(i, 0, n) EACH(j, 0, n) a[i * n + j] = (i - j) * 1e-4, b[i * n + j] = (i + j) * 1e-4;
    EACH(i, 0, n) EACH(j, 0, n) {
        double sum = 0;
        EACH(k, 0, n) sum += a[i * n + k] * b[k * n + j];
        c[i * n + j] = sum;
    }
    return checksum(c, n * n);
}

static __attribute__((noinline)) void kick(Body *b, long n)
{
    EACH(i, 0, n) {
        double ax = 0, ay = 0, az = 0;
        EACH(j, 0, n) {
            double dx = b[j].x - b[i].x, dy = b[j].y - b[i].y, dz = b[j].z - b[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + 1e-4, s = b[j].mass / (r2 * sqrt(r2));
            ax += s * dx, ay += s * dy, az += s * dz;
        }
        b[i].vx += 0.01 * ax, b[i].vy += 0.01 * ay, b[i].vz += 0.01 * az;
    }
}

static long nbody(long n, int steps)
{
    Body *b = reserve(n * sizeof *b);
    EACH(i, 0, n) b[i].x = i % 101, b[i].y = i % 103, b[i].z = i % 107, b[i].mass = 1.0 / n;
    for (int step = 0; step < steps; step++) {
        kick(b, n);
        EACH(i, 0, n) b[i].x += 0.01 * b[i].vx, b[i].y += 0.01 * b[i].vy, b[i].z += 0.01 * b[i].vz;
    }
    return checksum(&b->x, 7 * n);
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    printf("%ld\n", !strcmp(name, "jacobi2d") ? jacobi2d(131072, 2000)
                    : !strcmp(name, "heat3d") ? heat3d(65536, 300)
                    : !strcmp(name, "matmul") ? matmul(16384)
                                              : nbody(1 << 20, 3));
    return 0;
}
