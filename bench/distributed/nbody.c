// Direct N-body simulation by blocks of bodies. All ranks gather the positions at each step.
#include "explicit.h"
#include <math.h>

typedef struct {
    double x, y, z;
    double vx, vy, vz;
    double mass;
} Body;

static double uniform(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return (x ^ (x >> 16)) / 4294967296.0;
}

int main(int argc, char **argv)
{
    start(&argc, &argv);
    int n = atoi(argv[1]), first = first_row(rank, n), count = first_row(rank + 1, n) - first;
    const double dt = 0.01, eps2 = 1e-4;
    Body *bodies = malloc(count * sizeof(Body));
    double (*at)[3] = malloc(n * sizeof *at), *mass = malloc(n * sizeof *mass);
    double (*own)[3] = malloc(count * sizeof *own), *own_mass = malloc(count * sizeof *mass);

    for (int i = 0; i < count; i++) {
        Body *b = &bodies[i];
        b->x = 2 * uniform(4 * (first + i)) - 1;
        b->y = 2 * uniform(4 * (first + i) + 1) - 1;
        b->z = 0.2 * uniform(4 * (first + i) + 2) - 0.1;
        b->vx = -0.5 * b->y;
        b->vy = 0.5 * b->x;
        b->vz = 0;
        b->mass = own_mass[i] = (0.5 + uniform(4 * (first + i) + 3)) / n;
    }
    gather(ALL, own_mass, mass, n, 1);
    for (int step = 0; step < 10; step++) {
        for (int i = 0; i < count; i++)
            memcpy(own[i], &bodies[i].x, sizeof *own);
        gather(ALL, *own, *at, n, 3);
        for (int i = 0; i < count; i++) {
            Body *b = &bodies[i];
            double ax = 0, ay = 0, az = 0;
            for (int j = 0; j < n; j++) {
                if (j == first + i)
                    continue;
                double dx = at[j][0] - b->x, dy = at[j][1] - b->y, dz = at[j][2] - b->z;
                double r2 = dx * dx + dy * dy + dz * dz + eps2;
                double s = mass[j] / (r2 * sqrt(r2));
                ax += s * dx;
                ay += s * dy;
                az += s * dz;
            }
            b->x += dt * (b->vx += dt * ax);
            b->y += dt * (b->vy += dt * ay);
            b->z += dt * (b->vz += dt * az);
        }
    }

    Body *whole = rank == 0 ? malloc(n * sizeof(Body)) : NULL;
    gather(ROOT, (double *)bodies, (double *)whole, n, 7);
    if (rank == 0) {
        printf("body 0 at (%.8f, %.8f, %.8f)\n", whole[0].x, whole[0].y, whole[0].z);
        print_hash((double *)whole, 7L * n);
    }
    return finish();
}
