/* PERMANOVA on Bray-Curtis dissimilarities between benthic samples */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { N_TAXA = 300, N_HABITATS = 6, N_PERM = 499 };

static uint32_t next_u32(uint64_t *state)
{
	*state = *state * UINT64_C(2862933555777941757) + 3037000493u;
	return (uint32_t)(*state >> 32);
}

static double bray_curtis(const int *a, const int *b, size_t len)
{
	long diff = 0, total = 0;
	for (size_t k = 0; k < len; ++k) {
		diff += abs(a[k] - b[k]);
		total += a[k] + b[k];
	}
	return total ? (double)diff / total : 0.0;
}

static double pseudo_f(const double *d2, const int *group, size_t n, double ss_total)
{
	double within[N_HABITATS] = { 0 }, ss_within = 0;
	size_t members[N_HABITATS] = { 0 };

	for (size_t i = 0; i < n; ++i) {
		members[group[i]]++;
		for (size_t j = 0; j < i; ++j)
			if (group[i] == group[j])
				within[group[i]] += d2[i * (i - 1) / 2 + j];
	}
	for (int g = 0; g < N_HABITATS; ++g)
		ss_within += within[g] / members[g];
	return ((ss_total - ss_within) / (N_HABITATS - 1)) / (ss_within / (n - N_HABITATS));
}

int main(int argc, char **argv)
{
	size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 1700;
	if (n < 12)
		n = 12;
	uint64_t rng = 2001;
	int *counts = malloc(n * N_TAXA * sizeof *counts);
	int *group = malloc(n * sizeof *group);
	double *d2 = malloc(n * (n - 1) / 2 * sizeof *d2);
	if (!counts || !group || !d2)
		return EXIT_FAILURE;

	for (size_t i = 0; i < n; ++i) {
		group[i] = i % N_HABITATS;
		for (size_t k = 0; k < N_TAXA; ++k) {
			unsigned top = 20 + (k % 40 == (size_t)group[i] ? 4 : 0);
			counts[i * N_TAXA + k] = next_u32(&rng) % 3 ? 0 : next_u32(&rng) % top;
		}
	}

	double ss_total = 0;
	for (size_t i = 1; i < n; ++i)
		for (size_t j = 0; j < i; ++j) {
			double d = bray_curtis(counts + i * N_TAXA, counts + j * N_TAXA, N_TAXA);
			d2[i * (i - 1) / 2 + j] = d * d;
			ss_total += d * d / n;
		}

	double observed = pseudo_f(d2, group, n, ss_total), digest = observed;
	int extreme = 1;
	for (int p = 0; p < N_PERM; ++p) {
		for (size_t i = n - 1; i > 0; --i) {
			size_t j = next_u32(&rng) % (i + 1);
			int tmp = group[i];
			group[i] = group[j];
			group[j] = tmp;
		}
		double f = pseudo_f(d2, group, n, ss_total);
		extreme += f >= observed;
		digest += f * (p + 1);
	}
	printf("F = %.5f, p = %.3f\ndigest %a\n", observed, extreme / (N_PERM + 1.0), digest);
	free(counts);
	free(group);
	free(d2);
	return 0;
}
