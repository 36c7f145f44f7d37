// small: 64
// Count cells in a synthetic micrograph:
// median filter -> Gaussian blur -> Otsu threshold -> flood fill labelling
#include <stdio.h>
#include <stdlib.h>
#include <stdint.h>
#include <math.h>

typedef struct {
    int width, height;
    uint8_t *data;
} Image;

#define PIX(im, x, y) ((im)->data[(y) * (im)->width + (x)])

static uint32_t rngState = 2024;
static int randInt(int n) {
    rngState = rngState * 1664525u + 1013904223u;
    return (int)((rngState >> 8) % (uint32_t)n);
}

static int clamp(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }

Image *newImage(int w, int h) {
    Image *im = malloc(sizeof(Image));
    if (im == NULL || (im->data = calloc((size_t)w * h, 1)) == NULL) {
        fprintf(stderr, "Out of memory\n");
        exit(1);
    }
    im->width = w;
    im->height = h;
    return im;
}

void freeImage(Image *im) { free(im->data); free(im); }

void drawSample(Image *im) {
    int w = im->width, h = im->height;
    for (int c = 0; c < w * h / 900; c++) {
        int cx = randInt(w), cy = randInt(h), r = 4 + randInt(5);
        for (int y = cy - r; y <= cy + r; y++)
            for (int x = cx - r; x <= cx + r; x++)
                if (x >= 0 && y >= 0 && x < w && y < h && (x-cx)*(x-cx) + (y-cy)*(y-cy) <= r*r)
                    PIX(im, x, y) = 120;
    }
    for (int i = 0; i < w * h; i++) {
        im->data[i] += 20 + randInt(60);
        if (randInt(50) == 0) im->data[i] = 255; // hot pixel
    }
}

void medianFilter(const Image *src, Image *dst) {
    uint8_t win[9];
    for (int y = 0; y < src->height; y++) {
        for (int x = 0; x < src->width; x++) {
            int n = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++) {
                    uint8_t p = PIX(src, clamp(x + dx, 0, src->width - 1), clamp(y + dy, 0, src->height - 1));
                    int k = n++;
                    while (k > 0 && win[k - 1] > p) { win[k] = win[k - 1]; k--; }
                    win[k] = p;
                }
            PIX(dst, x, y) = win[4];
        }
    }
}

void blurPass(const Image *src, Image *dst, float sigma, int horizontal) {
    float kernel[9], total = 0;
    for (int k = -4; k <= 4; k++) total += kernel[k + 4] = expf(-k * k / (2 * sigma * sigma));
    for (int y = 0; y < src->height; y++) {
        for (int x = 0; x < src->width; x++) {
            float acc = 0;
            for (int k = -4; k <= 4; k++) {
                if (horizontal) acc += kernel[k + 4] * PIX(src, clamp(x + k, 0, src->width - 1), y);
                else            acc += kernel[k + 4] * PIX(src, x, clamp(y + k, 0, src->height - 1));
            }
            PIX(dst, x, y) = (uint8_t)(acc / total + 0.5f);
        }
    }
}

int otsu(const Image *im) {
    long hist[256] = {0}, n = (long)im->width * im->height, n0 = 0;
    double sum = 0, sum0 = 0, best = -1;
    int thr = 0;
    for (long i = 0; i < n; i++) hist[im->data[i]]++;
    for (int t = 0; t < 256; t++) sum += (double)t * hist[t];
    for (int t = 0; t < 256; t++) {
        n0 += hist[t];
        sum0 += (double)t * hist[t];
        if (n0 == 0 || n0 == n) continue;
        double d = sum0 / n0 - (sum - sum0) / (n - n0), between = d * d * n0 * (n - n0);
        if (between > best) { best = between; thr = t; }
    }
    return thr;
}

int labelCells(const Image *im, int thr, int *label) {
    static const int dx[] = {1, -1, 0, 0}, dy[] = {0, 0, 1, -1};
    int w = im->width, h = im->height, count = 0;
    int *stack = malloc(sizeof(int) * w * h);
    for (int i = 0; i < w * h; i++) {
        if (label[i] || im->data[i] <= thr) continue;
        int top = 0;
        stack[top++] = i;
        label[i] = ++count;
        while (top > 0) {
            int p = stack[--top];
            for (int d = 0; d < 4; d++) {
                int x = p % w + dx[d], y = p / w + dy[d];
                if (x < 0 || y < 0 || x >= w || y >= h) continue;
                if (!label[y * w + x] && PIX(im, x, y) > thr) {
                    label[y * w + x] = count;
                    stack[top++] = y * w + x;
                }
            }
        }
    }
    free(stack);
    return count;
}

int main(int argc, char *argv[]) {
    int size = argc > 1 ? atoi(argv[1]) : 2048;
    if (size < 32) { fprintf(stderr, "Image too small\n"); return 1; }
    Image *a = newImage(size, size), *b = newImage(size, size);
    int *label = calloc((size_t)size * size, sizeof(int));
    drawSample(a);
    medianFilter(a, b);
    blurPass(b, a, 1.4f, 1);
    blurPass(a, b, 1.4f, 0);
    int thr = otsu(b), cells = labelCells(b, thr, label);
    long area = 0;
    double check = 0;
    for (int i = 0; i < size * size; i++) {
        area += label[i] != 0;
        check += b->data[i] * (1.0 + i % 13) + label[i];
    }
    printf("Threshold %d, %d cells, coverage %.2f%%\n", thr, cells, 100.0 * area / size / size);
    printf("Checksum: %a\n", check);
    free(label); freeImage(a); freeImage(b);
    return 0;
}
