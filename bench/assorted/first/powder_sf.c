/* Structure factors in P2(1)/c by direct summation, and the powder pattern. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TWOPI 6.28318530717958648
#define NBIN 4000

typedef struct { double x[3], biso, occ; int z; } Atom;
typedef struct { int h, k, l; double stol2; double complex F; } Refl;

static const int rot[4][3] = { {1,1,1}, {-1,1,-1}, {-1,-1,-1}, {1,-1,1} };
static const double tr[4][3] = { {0,0,0}, {0,.5,.5}, {0,0,0}, {0,.5,.5} };
static double pattern[NBIN];

static double frac(double v) { return v - floor(v); }

static double form_factor(int z, double stol2)
{
    return z * (0.55 * exp(-18.0 * stol2) + 0.45 * exp(-1.4 * stol2));
}

static void calc_f(Refl *r, const Atom *atoms, int natoms)
{
    r->F = 0;
    for (const Atom *a = atoms; a < atoms + natoms; a++) {
        double geom = 0;
        for (int s = 0; s < 4; s++)
            geom += cos(TWOPI * (r->h * (rot[s][0] * a->x[0] + tr[s][0])
                               + r->k * (rot[s][1] * a->x[1] + tr[s][1])
                               + r->l * (rot[s][2] * a->x[2] + tr[s][2])));
        double complex f = form_factor(a->z, r->stol2) + I * 0.0004 * a->z * a->z;
        r->F += a->occ * f * exp(-a->biso * r->stol2) * geom;
    }
}

int main(int argc, char **argv)
{
    const double a = 17.2, b = 21.5, c = 19.1, beta = 1.78, dmin = 0.95, lambda = 1.5406;
    static const int elements[] = { 6, 6, 6, 7, 8, 6, 16, 29 };
    int natoms = argc > 1 ? atoi(argv[1]) : 950, nref = 0, cap = 0;
    if (natoms < 1) return 1;
    Atom *atoms = malloc(natoms * sizeof(Atom));
    Refl *list = NULL;

    for (int i = 0; i < natoms; i++)
        atoms[i] = (Atom){ { frac(i * 0.8191725), frac(0.013 * i * i), frac(i * 0.5497005) },
                           2 + i % 5, i % 19 ? 1.0 : 0.5, elements[i % 8] };

    for (int h = -24; h <= 24; h++)
        for (int k = 0; k <= 24; k++)
            for (int l = 0; l <= 24; l++) {
                if (l == 0 && (h < 0 || (h == 0 && k == 0))) continue;
                if ((k == 0 && l % 2) || (h == 0 && l == 0 && k % 2)) continue; /* absences */
                double q = (h*h/(a*a) + l*l/(c*c) - 2*h*l*cos(beta)/(a*c)) / pow(sin(beta), 2) + k*k/(b*b);
                if (q > 1 / (dmin * dmin)) continue;
                if (nref == cap && !(list = realloc(list, (cap += 2048) * sizeof(Refl)))) return 1;
                list[nref++] = (Refl){ h, k, l, q / 4, 0 };
            }

    for (int i = 0; i < nref; i++) calc_f(&list[i], atoms, natoms);

    double sumf = 0, chk = 0;
    for (int i = 0; i < nref; i++) {
        double th = asin(lambda * sqrt(list[i].stol2)), amp = cabs(list[i].F);
        double lp = (1 + pow(cos(2 * th), 2)) / (sin(th) * sin(th) * cos(th));
        double centre = th / (TWOPI / 6) * NBIN;
        sumf += amp;
        for (int j = (int)centre - 30; j <= (int)centre + 30; j++)
            if (j >= 0 && j < NBIN)
                pattern[j] += lp * amp * amp / (1 + (j - centre) * (j - centre) / 9);
    }
    for (int j = 0; j < NBIN; j++) chk += sqrt(pattern[j]) * (j + 1);
    printf("%d reflections, <|F|> = %.4f\nchecksum %a %a\n", nref, sumf / nref, sumf, chk);
    free(list);
    free(atoms);
    return 0;
}
