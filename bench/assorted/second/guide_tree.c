// small: 4
/* All-against-all global alignment (Gotoh, affine gaps) of a simulated gene
   family, followed by UPGMA clustering of the distances. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOTLEN 300
#define MAXLEN  400
#define GAPO    5
#define GAPE    2
#define NEG     (-1000000)

typedef struct { int len; char s[MAXLEN + 1]; } seq_t;

static int H[MAXLEN + 1][MAXLEN + 1], E[MAXLEN + 1][MAXLEN + 1], F[MAXLEN + 1][MAXLEN + 1];
static unsigned long long x = 11;

static int rnd(int n) { x = x * 2862933555777941757ULL + 3037000493ULL; return (x >> 33) % n; }
static inline int max2(int a, int b) { return a > b ? a : b; }
static inline int subst(char a, char b) { return a == b ? 2 : -3; }

static void mutate(const seq_t *p, seq_t *c)
{
	const char *q;
	c->len = 0;
	for (q = p->s; *q && c->len < MAXLEN - 1; ++q) {
		int r = rnd(1000);
		if (r < 6) continue; // deletion
		if (r < 12) c->s[c->len++] = "ACGT"[rnd(4)]; // insertion
		c->s[c->len++] = r > 950 ? "ACGT"[rnd(4)] : *q;
	}
	c->s[c->len] = 0;
}

// returns the fraction of alignment columns that are not identities
static double align(const seq_t *a, const seq_t *b)
{
	int i, j, st = 0, ident = 0, cols = 0;
	H[0][0] = 0;
	for (i = 1; i <= a->len; ++i) H[i][0] = -GAPO - i * GAPE, E[i][0] = NEG;
	for (j = 1; j <= b->len; ++j) H[0][j] = -GAPO - j * GAPE, F[0][j] = NEG;
	for (i = 1; i <= a->len; ++i)
		for (j = 1; j <= b->len; ++j) {
			E[i][j] = max2(E[i][j-1], H[i][j-1] - GAPO) - GAPE;
			F[i][j] = max2(F[i-1][j], H[i-1][j] - GAPO) - GAPE;
			H[i][j] = max2(H[i-1][j-1] + subst(a->s[i-1], b->s[j-1]), max2(E[i][j], F[i][j]));
		}
	for (i = a->len, j = b->len; i > 0 && j > 0; ++cols) {
		if (st == 0) st = H[i][j] == E[i][j] ? 1 : H[i][j] == F[i][j] ? 2 : 0;
		if (st == 1) {
			if (E[i][j] == H[i][j-1] - GAPO - GAPE) st = 0;
			--j;
		} else if (st == 2) {
			if (F[i][j] == H[i-1][j] - GAPO - GAPE) st = 0;
			--i;
		} else --i, --j, ident += a->s[i] == b->s[j];
	}
	return 1.0 - (double)ident / (cols + i + j);
}

int main(int argc, char *argv[])
{
	int i, j, k, n = argc > 1 ? atoi(argv[1]) : 56, *size;
	double **d, sum = 0, heights = 0, last = 0;
	seq_t *seq;

	if (n < 2) {
		fprintf(stderr, "Usage: guide_tree [n_seq >= 2]\n");
		return 1;
	}
	seq = calloc(n, sizeof(seq_t));
	size = malloc(n * sizeof(int));
	d = malloc(n * sizeof(double*));
	for (i = 0; i < n; ++i) d[i] = calloc(n, sizeof(double)), size[i] = 1;
	for (i = 0; i < ROOTLEN; ++i) seq[0].s[i] = "ACGT"[rnd(4)];
	seq[0].len = strlen(seq[0].s);
	for (i = 1; i < n; ++i) mutate(&seq[rnd(i)], &seq[i]);

	for (i = 0; i < n; ++i)
		for (j = i + 1; j < n; ++j) {
			d[i][j] = d[j][i] = align(&seq[i], &seq[j]);
			sum += d[i][j];
		}
	printf("%d sequences, mean distance %.5f\n", n, sum / (n * (n - 1) / 2));

	for (k = 1; k < n; ++k) {
		int bi = -1, bj = -1;
		for (i = 0; i < n; ++i)
			for (j = i + 1; j < n; ++j)
				if (size[i] && size[j] && (bi < 0 || d[i][j] < d[bi][bj])) bi = i, bj = j;
		heights += last = d[bi][bj] / 2;
		if (k <= 3) printf("join %d + %d at %.5f\n", bi, bj, last);
		for (i = 0; i < n; ++i)
			if (size[i] && i != bi && i != bj)
				d[bi][i] = d[i][bi] = (size[bi] * d[bi][i] + size[bj] * d[bj][i]) / (size[bi] + size[bj]);
		size[bi] += size[bj], size[bj] = 0;
	}
	printf("root height %.5f\nchecksum %a %a\n", last, sum, heights);
	for (i = 0; i < n; ++i) free(d[i]);
	free(d); free(size); free(seq);
	return 0;
}
