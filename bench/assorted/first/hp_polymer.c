/* Exact density of states of an HP lattice protein on the square lattice. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define MAXLEN 28
#define SIDE (2 * MAXLEN + 3)

static const char sequence[] = "HPHPPHHPHPPHPHHPPHPHHPHPPHHP";
static const int move[4] = { 1, SIDE, -1, -SIDE };

typedef struct {
	int length;
	char site[SIDE * SIDE];
	unsigned long long states[2 * MAXLEN], r2[2 * MAXLEN];
} Chain;

static int new_contacts(const Chain *c, int pos, int prev)
{
	int d, m = 0;

	for (d = 0; d < 4; d++)
		if (pos + move[d] != prev && c->site[pos + move[d]] == 'H')
			m++;
	return m;
}

/* k monomers are placed, the last at pos; the first bend must be upwards */
static void grow(Chain *c, int k, int pos, int contacts, int bent)
{
	int d;

	if (k == c->length) {
		int x = pos % SIDE - SIDE / 2, y = pos / SIDE - SIDE / 2;
		c->states[contacts]++;
		c->r2[contacts] += x * x + y * y;
		return;
	}
	for (d = 0; d < (bent ? 4 : 2); d++) {
		int next = pos + move[d], gained;
		if (c->site[next])
			continue;
		gained = sequence[k] == 'H' ? new_contacts(c, next, pos) : 0;
		c->site[next] = sequence[k];
		grow(c, k + 1, next, contacts + gained, bent || d == 1);
		c->site[next] = 0;
	}
}

int main(int argc, char **argv)
{
	static Chain c;
	int origin = SIDE / 2 * SIDE + SIDE / 2, m, ground = 0;
	unsigned long long hash = 14695981039346656037ULL;
	double T;

	c.length = argc > 1 ? atoi(argv[1]) : 21;
	if (c.length < 3 || c.length > MAXLEN) {
		fprintf(stderr, "length must be 3..%d\n", MAXLEN);
		return 1;
	}
	c.site[origin] = sequence[0];
	c.site[origin + 1] = sequence[1];
	grow(&c, 2, origin + 1, 0, 0);

	for (m = 0; m < 2 * MAXLEN; m++) {
		if (c.states[m])
			ground = m;
		hash = (hash ^ c.states[m]) * 1099511628211ULL;
		hash = (hash ^ c.r2[m]) * 1099511628211ULL;
	}
	printf("ground state E = %d, degeneracy %llu\n", -ground, c.states[ground]);
	for (T = 0.25; T < 1.1; T *= 2) {
		double Z = 0, size = 0;
		for (m = 0; m <= ground; m++) {
			Z += c.states[m] * exp(m / T);
			size += c.r2[m] * exp(m / T);
		}
		printf("T %.2f  <R^2> %.4f\n", T, size / Z);
	}
	printf("hash %016llx\n", hash);
	return 0;
}
