// Digital image correlation of a tensile coupon: blur, then subset ZNCC search.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int w, h; uint8_t *px; } Image;
typedef struct { int du, dv; float score; } Match;

#define HALF 10
#define SEARCH 5
#define PITCH 8
#define MARGIN (HALF + SEARCH)

static Image image_create(int w, int h) {
  Image im = {w, h, calloc((size_t)w * h, 1)};
  if (!im.px) abort();
  return im;
}

static int clampi(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }

static void blur(Image src, Image dst) {
  static const int k[5] = {1, 4, 6, 4, 1};
  for (int y = 0; y < src.h; ++y)
    for (int x = 0; x < src.w; ++x) {
      int acc = 128;
      for (int j = -2; j <= 2; ++j)
        for (int i = -2; i <= 2; ++i)
          acc += k[j + 2] * k[i + 2] *
                 src.px[clampi(y + j, 0, src.h - 1) * src.w + clampi(x + i, 0, src.w - 1)];
      dst.px[y * dst.w + x] = (uint8_t)(acc >> 8);
    }
}

static float zncc(const Image *f, const Image *g, int x, int y, int du, int dv) {
  int sf = 0, sg = 0, sff = 0, sgg = 0, sfg = 0;
  for (int j = -HALF; j <= HALF; ++j) {
    const uint8_t *a = f->px + (y + j) * f->w + x - HALF;
    const uint8_t *b = g->px + (y + j + dv) * g->w + x + du - HALF;
    for (int i = 0; i <= 2 * HALF; ++i, ++a, ++b) {
      sf += *a; sg += *b;
      sff += *a * *a; sgg += *b * *b; sfg += *a * *b;
    }
  }
  const double n = (2 * HALF + 1) * (2 * HALF + 1);
  double den = (sff - sf / n * sf) * (sgg - sg / n * sg);
  return den > 0 ? (float)((sfg - sf / n * sg) / sqrt(den)) : 0.f;
}

int main(int argc, char **argv) {
  const int size = clampi(argc > 1 ? atoi(argv[1]) : 1024, 64, 16000);
  Image raw = image_create(size, size), ref = image_create(size, size), def = image_create(size, size);
  uint32_t s = 99;
  for (int i = 0; i < size * size; ++i) {
    s = s * 747796405u + 2891336453u;
    raw.px[i] = (s >> 28) < 6 ? 20 : 235;
  }
  blur(raw, ref);
  for (int y = 0; y < size; ++y)
    for (int x = 0; x < size; ++x) {
      int sx = x - (int)lround(8.0 * x / size - 4), sy = y + (int)lround(3.0 * y / size - 1.5);
      def.px[y * size + x] = ref.px[clampi(sy, 0, size - 1) * size + clampi(sx, 0, size - 1)];
    }

  const int g = (size - 2 * MARGIN) / PITCH;
  Match *field = malloc(sizeof(Match) * g * g);
  if (!field) abort();
  for (int r = 0; r < g; ++r)
    for (int c = 0; c < g; ++c) {
      Match best = {0, 0, -2.f};
      for (int dv = -SEARCH; dv <= SEARCH; ++dv)
        for (int du = -SEARCH; du <= SEARCH; ++du) {
          float z = zncc(&ref, &def, MARGIN + c * PITCH, MARGIN + r * PITCH, du, dv);
          if (z > best.score) best = (Match){du, dv, z};
        }
      field[r * g + c] = best;
    }

  uint64_t h = 5381;
  double quality = 0;
  for (int i = 0; i < g * g; ++i) {
    h = h * 33 + (uint64_t)((field[i].du + SEARCH) * 16 + field[i].dv + SEARCH);
    quality += field[i].score;
  }
  printf("%d subsets, mean ZNCC %.5f (%a)\nhash %016llx\n", g * g, quality / (g * g), quality,
         (unsigned long long)h);
  free(field); free(raw.px); free(ref.px); free(def.px);
  return 0;
}
