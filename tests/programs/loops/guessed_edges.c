// Edges that rest on a guess: that two images have one size, and that a table of steps is unchanged.
// stats: guards_passed >= 4, guards_failed >= 1
#include <stdio.h>
#include <stdlib.h>

typedef struct { int width, height; float *pixels; } Image;

static int clamp(int value, int most) { return value < 0 ? 0 : value > most ? most : value; }

static float at(const Image *image, int x, int y)
{
    return image->pixels[clamp(y, image->height - 1) * image->width + clamp(x, image->width - 1)];
}

__attribute__((noinline)) static void slope(const Image *in, Image *out)
{
    for (int y = 0; y < out->height; y++) // expect: parallel, vector
        for (int x = 0; x < out->width; x++)
            out->pixels[y * out->width + x] = at(in, x + 1, y) - at(in, x - 1, y + 1) / 3;
}

int across[4] = {1, 0, -1, 0};
static const int down[4] = {0, 1, 0, -1};

__attribute__((noinline)) static void spread(int w, int h, const float *in, float *out)
{
    for (int y = 0; y < h; y++) // expect: parallel, vector
        for (int x = 0; x < w; x++) {
            float sum = 0;
            for (int d = 0; d < 4; d++)
                sum += in[(y + down[d] + h) % h * w + (x + across[d] + w) % w] * (d + 1);
            out[y * w + x] = sum;
        }
}

static void show(const Image *image)
{
    double sum = 0;
    for (int i = 0; i < image->width * image->height; i++)
        sum = sum * 0.999 + image->pixels[i];
    printf("%a\n", sum);
}

int main(void)
{
    Image in = {70, 45, malloc(4 * 70 * 45)}, out = {0, 0, malloc(4 * 100 * 65)};
    for (int i = 0; i < 70 * 45; i++)
        in.pixels[i] = i * 13 % 31;
    for (int more = 30; more >= -30; more -= 30) {
        out.width = 70 + more, out.height = 45 + more * 2 / 3;
        slope(&in, &out);
        show(&out);
    }
    for (; across[0] < 3; across[0]++) {
        spread(out.width, out.height, in.pixels, out.pixels);
        show(&out);
    }
    free(in.pixels);
    free(out.pixels);
    return 0;
}
