// small: 6
/* Computational physics, problem set 5:
   2D Ising model, Metropolis algorithm, scan through the critical temperature */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NT 12
#define NEQUIL 200
#define NMEAS 600

double ran(unsigned long long *s)
{
    *s = (*s * 25214903917ULL + 11) & 0xFFFFFFFFFFFFULL;
    return *s / 281474976710656.0;
}

void sweep(int **spin, int L, double *boltz, unsigned long long *s)
{
    int i, j, dE;
    for (i = 0; i < L; i++)
    {
        for (j = 0; j < L; j++)
        {
            dE = 2 * spin[i][j] * (spin[(i+1)%L][j] + spin[(i+L-1)%L][j]
                                 + spin[i][(j+1)%L] + spin[i][(j+L-1)%L]);
            if (dE <= 0 || ran(s) < boltz[dE/4])
                spin[i][j] = -spin[i][j];
        }
    }
}

void measure(int **spin, int L, double *e, double *m)
{
    int i, j, E = 0, M = 0;
    for (i = 0; i < L; i++)
    {
        for (j = 0; j < L; j++)
        {
            E -= spin[i][j] * (spin[(i+1)%L][j] + spin[i][(j+1)%L]);
            M += spin[i][j];
        }
    }
    *e = (double)E / (L*L);
    *m = (double)abs(M) / (L*L);
}

int main(int argc, char *argv[])
{
    int L = 76, i, j, k, t;
    double T[NT], energy[NT], mag[NT], heat[NT], chi[NT], check = 0;

    if (argc > 1) L = atoi(argv[1]);
    if (L < 4)
    {
        printf("lattice too small!\n");
        return 1;
    }

    for (k = 0; k < NT; k++)
    {
        unsigned long long seed = 987654321ULL + 7919ULL * k;
        double boltz[3], e, m, e1 = 0, e2 = 0, m1 = 0, m2 = 0;
        int **spin = (int **)malloc(L * sizeof(int *));

        T[k] = 1.8 + 0.09 * k;
        for (i = 0; i < 3; i++) boltz[i] = exp(-4.0 * i / T[k]);
        for (i = 0; i < L; i++)     /* cold start */
        {
            spin[i] = (int *)malloc(L * sizeof(int));
            for (j = 0; j < L; j++) spin[i][j] = 1;
        }

        for (t = 0; t < NEQUIL; t++) sweep(spin, L, boltz, &seed);
        for (t = 0; t < NMEAS; t++)
        {
            sweep(spin, L, boltz, &seed);
            measure(spin, L, &e, &m);
            e1 += e; e2 += e*e;
            m1 += m; m2 += m*m;
        }
        energy[k] = e1 / NMEAS;
        mag[k] = m1 / NMEAS;
        heat[k] = L*L * (e2/NMEAS - energy[k]*energy[k]) / (T[k]*T[k]);
        chi[k] = L*L * (m2/NMEAS - mag[k]*mag[k]) / T[k];

        for (i = 0; i < L; i++) free(spin[i]);
        free(spin);
    }

    printf("#  T       E        M       C       chi\n");
    for (k = 0; k < NT; k++)
    {
        printf("%.2f %9.5f %8.5f %7.4f %8.4f\n", T[k], energy[k], mag[k], heat[k], chi[k]);
        check += energy[k] + mag[k] + heat[k] + chi[k];
    }
    printf("checksum %a\n", check);
    return 0;
}
