/* Room impulse response: staggered pressure/velocity scheme, lossy furniture. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEPS 400

struct room {
    int nx, ny, nz;
    float courant;
    float *p, *vx, *vy, *vz, *loss;
};

static inline int at(const struct room *r, int x, int y, int z)
{
    return (z * r->ny + y) * r->nx + x;
}

static void update_velocity(struct room *r)
{
    for (int z = 1; z < r->nz - 1; z++)
        for (int y = 1; y < r->ny - 1; y++)
            for (int x = 1; x < r->nx - 1; x++) {
                int c = at(r, x, y, z);
                if (x > 1) r->vx[c] -= r->courant * (r->p[c] - r->p[at(r, x - 1, y, z)]);
                if (y > 1) r->vy[c] -= r->courant * (r->p[c] - r->p[at(r, x, y - 1, z)]);
                if (z > 1) r->vz[c] -= r->courant * (r->p[c] - r->p[at(r, x, y, z - 1)]);
            }
}

static void update_pressure(struct room *r)
{
    const int sy = r->nx, sz = r->nx * r->ny;
    for (int z = 1; z < r->nz - 1; z++)
        for (int y = 1; y < r->ny - 1; y++)
            for (int x = 1; x < r->nx - 1; x++) {
                int c = at(r, x, y, z);
                float div = r->vx[c + 1] - r->vx[c] + r->vy[c + sy] - r->vy[c]
                          + r->vz[c + sz] - r->vz[c];
                r->p[c] = (1.0f - r->loss[c]) * (r->p[c] - r->courant * div);
            }
}

static uint32_t hash_floats(uint32_t h, const float *v, size_t n)
{
    while (n--) {
        uint32_t bits;
        memcpy(&bits, v++, sizeof bits);
        h = (h ^ bits) * 16777619u;
    }
    return h;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 62;
    if (n < 8) n = 8;
    struct room r = { .nx = 2 * n, .ny = 3 * n / 2, .nz = n, .courant = 0.55f };
    size_t cells = (size_t)r.nx * r.ny * r.nz;
    r.p = calloc(cells, sizeof(float));
    r.vx = calloc(cells, sizeof(float));
    r.vy = calloc(cells, sizeof(float));
    r.vz = calloc(cells, sizeof(float));
    r.loss = calloc(cells, sizeof(float));
    if (!r.p || !r.vx || !r.vy || !r.vz || !r.loss) return 1;

    for (int z = 0; z < n / 4; z++)
        for (int y = 0; y < r.ny; y++)
            for (int x = n; x < r.nx; x++)
                r.loss[at(&r, x, y, z)] = x % 6 < 3 ? 0.08f : 0.01f;

    float ir[STEPS];
    double early = 0, late = 0;
    for (int t = 0; t < STEPS; t++) {
        float s = (t - 20) / 6.0f;
        if (t < 40) r.p[at(&r, n / 3, n / 2, n / 2)] += s * expf(-s * s);
        update_velocity(&r);
        update_pressure(&r);
        ir[t] = r.p[at(&r, n, n, n / 3)];
        if (t < STEPS / 2) early += ir[t] * ir[t];
        else late += ir[t] * ir[t];
    }
    printf("early %.5e late %.5e\n", early, late);
    printf("hash %08x\n", (unsigned)hash_floats(hash_floats(2166136261u, ir, STEPS), r.p, cells));
    free(r.p); free(r.vx); free(r.vy); free(r.vz); free(r.loss);
    return 0;
}
