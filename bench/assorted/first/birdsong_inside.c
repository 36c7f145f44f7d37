/* Inside probabilities of a finch syllable sequence under a stochastic
   context-free grammar in Chomsky normal form. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NT 10        /* nonterminals */
#define SYLLABLES 4

struct cell { double p[NT]; };

static double branch[NT][NT][NT], emit[NT][SYLLABLES];
static unsigned short lfsr = 0xACE1;

static unsigned draw (void)
{
  for (int i = 0; i < 16; i++)
    lfsr = (lfsr >> 1) ^ (lfsr & 1 ? 0xB400 : 0);
  return lfsr;
}

static void make_grammar (void)
{
  for (int a = 0; a < NT; a++)
    {
      double zb = 0, ze = 0;
      for (int b = 0; b < NT; b++)
        for (int c = 0; c < NT; c++)
          zb += branch[a][b][c] = 1 + draw () % 50;
      for (int s = 0; s < SYLLABLES; s++)
        ze += emit[a][s] = 1 + draw () % 50;
      for (int b = 0; b < NT; b++)
        for (int c = 0; c < NT; c++)
          branch[a][b][c] *= 0.5 / zb;
      /* scaled by the alphabet size so that long songs do not underflow */
      for (int s = 0; s < SYLLABLES; s++)
        emit[a][s] *= 0.5 * SYLLABLES / ze;
    }
}

static void fill_span (struct cell **chart, int i, int j)
{
  double pair[NT][NT] = { { 0 } };

  for (int k = i; k < j; k++)
    {
      const struct cell *left = &chart[i][k], *right = &chart[k + 1][j];
      for (int b = 0; b < NT; b++)
        for (int c = 0; c < NT; c++)
          pair[b][c] += left->p[b] * right->p[c];
    }
  for (int a = 0; a < NT; a++)
    {
      double sum = 0;
      for (int b = 0; b < NT; b++)
        for (int c = 0; c < NT; c++)
          sum += branch[a][b][c] * pair[b][c];
      chart[i][j].p[a] = sum;
    }
}

int main (int argc, char **argv)
{
  int n = argc > 1 ? atoi (argv[1]) : 520;
  if (n < 1)
    return 1;
  struct cell **chart = malloc (n * sizeof *chart);

  make_grammar ();
  for (int i = 0; i < n; i++)
    {
      int s = draw () % SYLLABLES;
      chart[i] = calloc (n, sizeof **chart);
      for (int a = 0; a < NT; a++)
        chart[i][i].p[a] = emit[a][s];
    }
  for (int len = 2; len <= n; len++)
    for (int i = 0; i + len <= n; i++)
      fill_span (chart, i, i + len - 1);

  double check = 0;
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++)
      for (int a = 0; a < NT; a++)
        check += (a + 1) * log (chart[i][j].p[a]);
  printf ("log P(song) = %.6f\n", log (chart[0][n - 1].p[0]) - n * log (SYLLABLES));
  printf ("check %a\n", check);
  for (int i = 0; i < n; i++)
    free (chart[i]);
  free (chart);
  return 0;
}
