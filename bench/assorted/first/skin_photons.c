/* Monte Carlo light transport in layered skin, pencil beam, matched boundaries */
#include <stdio.h>
#include <stdlib.h>
#include <stdint.h>
#include <math.h>

#define NZ 100
#define NR 60
#define DEPTH 0.4 /* cm */

struct layer { double bottom, mua, mus, g; };
struct photon { double x, y, z, ux, uy, uz, w; };

static const struct layer skin[] = {
    { 0.01, 4.0, 110.0, 0.79 }, { 0.18, 0.9, 90.0, 0.82 }, { DEPTH, 0.6, 60.0, 0.75 }
};
static double absorbed[NZ][NR], reflected[NR], transmitted;

static double uniform(uint64_t *s)
{
    uint64_t z = (*s += 0x9e3779b97f4a7c15ULL);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return (((z ^ (z >> 31)) >> 12) + 0.5) / 4503599627370496.0;
}

static void spin(struct photon *p, double g, uint64_t *s)
{
    double t = (1 - g * g) / (1 - g + 2 * g * uniform(s));
    double ct = (1 + g * g - t * t) / (2 * g), st = sqrt(fmax(0, 1 - ct * ct));
    double phi = 6.283185307179586 * uniform(s), cp = cos(phi), sp = sin(phi);
    if (fabs(p->uz) > 0.99999) {
        p->ux = st * cp;
        p->uy = st * sp;
        p->uz = p->uz > 0 ? ct : -ct;
    } else {
        double d = sqrt(1 - p->uz * p->uz), ux = p->ux, uy = p->uy;
        p->ux = st * (ux * p->uz * cp - uy * sp) / d + ux * ct;
        p->uy = st * (uy * p->uz * cp + ux * sp) / d + uy * ct;
        p->uz = -st * cp * d + p->uz * ct;
    }
}

int main(int argc, char **argv)
{
    long nphot = argc > 1 ? atol(argv[1]) : 150000;
    const double majorant = 114.0;
    if (nphot < 1) return 1;

    for (long i = 0; i < nphot; i++) {
        uint64_t seed = (uint64_t)i * 0xd1342543de82ef95ULL + 1;
        struct photon p = { 0, 0, 0, 0, 0, 1, 1 };
        for (;;) {
            double step = -log(uniform(&seed)) / majorant;
            p.x += step * p.ux;
            p.y += step * p.uy;
            p.z += step * p.uz;
            int ir = (int)(sqrt(p.x * p.x + p.y * p.y) / 0.01);
            if (ir >= NR) ir = NR - 1;
            if (p.z < 0) { reflected[ir] += p.w; break; }
            if (p.z >= DEPTH) { transmitted += p.w; break; }

            const struct layer *l = skin;
            while (p.z >= l->bottom) l++;
            double mut = l->mua + l->mus;
            if (uniform(&seed) * majorant > mut) continue; /* Woodcock null collision */

            int iz = (int)(p.z / DEPTH * NZ);
            double dw = p.w * l->mua / mut;
            absorbed[iz < NZ ? iz : NZ - 1][ir] += dw;
            p.w -= dw;
            if (p.w < 0.01) {
                if (uniform(&seed) > 0.1) break;
                p.w *= 10;
            }
            spin(&p, l->g, &seed);
        }
    }

    double R = 0, A = 0, chk = transmitted;
    for (int r = 0; r < NR; r++) {
        R += reflected[r];
        chk += reflected[r] * (r + 1);
        for (int z = 0; z < NZ; z++) {
            A += absorbed[z][r];
            chk += absorbed[z][r] * (z + 2 * r + 1);
        }
    }
    printf("R %.5f A %.5f T %.5f\nchk %a\n", R / nphot, A / nphot, transmitted / nphot, chk);
    return 0;
}
