// small: 3
/*
 * Liquid argon in reduced Lennard-Jones units.
 * Velocity Verlet with a Verlet neighbour list; argument = fcc cells per side.
 */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define MAXNB 120

typedef struct { double x, y, z; } vec;

static int N;
static double L;
static const double rc = 2.3, skin = 0.3, dt = 0.004, rho = 0.8, T0 = 1.2;
static vec *r, *v, *f;
static int *nnb, *nb;
static unsigned long long seed = 88172645463325252ULL;

static double uniform(void)
{
	seed ^= seed << 13; seed ^= seed >> 7; seed ^= seed << 17;
	return (seed >> 11) / 9007199254740992.0;
}

static inline double pbc(double d)
{
	if (d > 0.5 * L) return d - L;
	if (d < -0.5 * L) return d + L;
	return d;
}

static void build_list(void)
{
	for (int i = 0; i < N; i++) {
		nnb[i] = 0;
		for (int j = i + 1; j < N; j++) {
			double dx = pbc(r[i].x - r[j].x), dy = pbc(r[i].y - r[j].y), dz = pbc(r[i].z - r[j].z);
			if (dx * dx + dy * dy + dz * dz < (rc + skin) * (rc + skin)) {
				if (nnb[i] == MAXNB) {
					fprintf(stderr, "neighbour list overflow, atom %d\n", i);
					exit(2);
				}
				nb[i * MAXNB + nnb[i]++] = j;
			}
		}
	}
}

static double forces(double *virial)
{
	double epot = 0, shift = 4 * (pow(rc, -12) - pow(rc, -6));
	*virial = 0;
	for (int i = 0; i < N; i++)
		f[i].x = f[i].y = f[i].z = 0;
	for (int i = 0; i < N; i++)
		for (int k = 0; k < nnb[i]; k++) {
			int j = nb[i * MAXNB + k];
			double dx = pbc(r[i].x - r[j].x), dy = pbc(r[i].y - r[j].y), dz = pbc(r[i].z - r[j].z);
			double r2 = dx * dx + dy * dy + dz * dz;
			if (r2 >= rc * rc)
				continue;
			double s2 = 1 / r2, s6 = s2 * s2 * s2, ff = 48 * s2 * s6 * (s6 - 0.5);
			f[i].x += ff * dx; f[i].y += ff * dy; f[i].z += ff * dz;
			f[j].x -= ff * dx; f[j].y -= ff * dy; f[j].z -= ff * dz;
			epot += 4 * s6 * (s6 - 1) - shift;
			*virial += ff * r2;
		}
	return epot;
}

static double kick(void)
{
	double ek = 0;
	for (int i = 0; i < N; i++) {
		v[i].x += 0.5 * dt * f[i].x; v[i].y += 0.5 * dt * f[i].y; v[i].z += 0.5 * dt * f[i].z;
		ek += 0.5 * (v[i].x * v[i].x + v[i].y * v[i].y + v[i].z * v[i].z);
	}
	return ek;
}

int main(int argc, char **argv)
{
	static const vec basis[4] = { {0, 0, 0}, {.5, .5, 0}, {.5, 0, .5}, {0, .5, .5} };
	int nc = argc > 1 ? atoi(argv[1]) : 10, n = 0;
	if (nc < 3) { fprintf(stderr, "box too small for the cutoff\n"); return 1; }
	N = 4 * nc * nc * nc;
	L = cbrt(N / rho);
	r = malloc(N * sizeof(vec)); v = malloc(N * sizeof(vec)); f = malloc(N * sizeof(vec));
	nnb = malloc(N * sizeof(int)); nb = malloc((size_t)N * MAXNB * sizeof(int));
	if (!r || !v || !f || !nnb || !nb) return 1;

	double a = L / nc, vmax = sqrt(12 * T0), vir;
	for (int i = 0; i < nc; i++)
		for (int j = 0; j < nc; j++)
			for (int k = 0; k < nc; k++)
				for (int b = 0; b < 4; b++, n++) {
					r[n] = (vec){ a * (i + basis[b].x), a * (j + basis[b].y), a * (k + basis[b].z) };
					v[n].x = vmax * (uniform() - 0.5);
					v[n].y = vmax * (uniform() - 0.5);
					v[n].z = vmax * (uniform() - 0.5);
				}
	build_list();
	forces(&vir);
	for (int step = 1; step <= 150; step++) {
		kick();
		for (int i = 0; i < N; i++) {
			r[i].x += dt * v[i].x; r[i].x -= L * floor(r[i].x / L);
			r[i].y += dt * v[i].y; r[i].y -= L * floor(r[i].y / L);
			r[i].z += dt * v[i].z; r[i].z -= L * floor(r[i].z / L);
		}
		if (step % 10 == 0)
			build_list();
		double ep = forces(&vir), ek = kick(), T = 2 * ek / (3 * N);
		if (step % 50 == 0)
			printf("%4d  E/N %.6f  T %.4f  P %.4f\n", step, (ep + ek) / N, T, rho * (T + vir / (3 * N)));
	}
	double cr = 0, cv = 0;
	for (int i = 0; i < N; i++) {
		cr += r[i].x + 2 * r[i].y + 3 * r[i].z;
		cv += fabs(v[i].x) + fabs(v[i].y) + fabs(v[i].z);
	}
	printf("checksum %a %a\n", cr, cv);
	free(r); free(v); free(f); free(nnb); free(nb);
	return 0;
}
