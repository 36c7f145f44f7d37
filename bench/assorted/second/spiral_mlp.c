// small: 12
// Small neural net on the three-spirals data set, mini-batch SGD with momentum.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

#define CLASSES 3
#define HIDDEN 48
#define BATCH 64
#define EPOCHS 30

typedef struct {
    int in, out, relu;
    float *w, *b, *vw, *vb; // parameters and their momenta
    float *y, *dy;          // (BATCH, out)
} Layer;

unsigned long long rng = 1337;
float randf(void) {
    rng = rng * 6364136223846793005ull + 1442695040888963407ull;
    return (rng >> 40) / 16777216.0f;
}

float *zeros(int n) { return calloc(n, sizeof(float)); }

Layer layer_new(int in, int out, int relu) {
    Layer l = {in, out, relu, zeros(in * out), zeros(out), zeros(in * out), zeros(out),
               zeros(BATCH * out), zeros(BATCH * out)};
    for (int i = 0; i < in * out; i++) l.w[i] = (2 * randf() - 1) * sqrtf(6.0f / in);
    return l;
}

void forward(Layer *l, const float *x, int B) {
    for (int b = 0; b < B; b++) {
        for (int o = 0; o < l->out; o++) {
            float val = l->b[o];
            for (int i = 0; i < l->in; i++) val += l->w[o * l->in + i] * x[b * l->in + i];
            l->y[b * l->out + o] = (l->relu && val < 0) ? 0 : val;
        }
    }
}

// back-propagates into dx (may be NULL) and updates the weights
void backward(Layer *l, const float *x, float *dx, int B, float lr) {
    if (l->relu)
        for (int i = 0; i < B * l->out; i++)
            if (l->y[i] <= 0) l->dy[i] = 0;
    if (dx) {
        memset(dx, 0, B * l->in * sizeof(float));
        for (int b = 0; b < B; b++)
            for (int o = 0; o < l->out; o++)
                for (int i = 0; i < l->in; i++)
                    dx[b * l->in + i] += l->w[o * l->in + i] * l->dy[b * l->out + o];
    }
    for (int o = 0; o < l->out; o++) {
        float *w = l->w + o * l->in, *vw = l->vw + o * l->in;
        l->vb[o] *= 0.9f;
        for (int i = 0; i < l->in; i++) vw[i] = 0.9f * vw[i] + 1e-5f * w[i];
        for (int b = 0; b < B; b++) {
            float d = l->dy[b * l->out + o];
            l->vb[o] += d;
            for (int i = 0; i < l->in; i++) vw[i] += d * x[b * l->in + i];
        }
        l->b[o] -= lr * l->vb[o];
        for (int i = 0; i < l->in; i++) w[i] -= lr * vw[i];
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 4200;
    if (n < CLASSES) { printf("need more samples\n"); return 1; }
    float *X = zeros(2 * n);
    int *order = malloc(n * sizeof(int));
    for (int i = 0; i < n; i++) {
        float r = 0.1f + randf(), t = 4 * r + 2.0944f * (i % CLASSES) + 0.6f * randf();
        X[2 * i] = r * cosf(t);
        X[2 * i + 1] = r * sinf(t);
        order[i] = i;
    }
    Layer net[3];
    net[0] = layer_new(2, HIDDEN, 1);
    net[1] = layer_new(HIDDEN, HIDDEN, 1);
    net[2] = layer_new(HIDDEN, CLASSES, 0);

    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        for (int i = n - 1; i > 0; i--) {
            int j = (int)(randf() * i), t = order[i];
            order[i] = order[j];
            order[j] = t;
        }
        double loss = 0;
        int correct = 0;
        for (int s = 0; s < n; s += BATCH) {
            int B = n - s < BATCH ? n - s : BATCH;
            float xb[BATCH * 2];
            for (int b = 0; b < B; b++) memcpy(xb + 2 * b, X + 2 * order[s + b], 2 * sizeof(float));
            for (int k = 0; k < 3; k++) forward(&net[k], k ? net[k - 1].y : xb, B);
            for (int b = 0; b < B; b++) {
                float *z = net[2].y + b * CLASSES, p[CLASSES], sum = 0;
                int target = order[s + b] % CLASSES, top = 0;
                for (int c = 1; c < CLASSES; c++) if (z[c] > z[top]) top = c;
                for (int c = 0; c < CLASSES; c++) sum += p[c] = expf(z[c] - z[top]);
                for (int c = 0; c < CLASSES; c++) net[2].dy[b * CLASSES + c] = (p[c] / sum - (c == target)) / B;
                loss -= logf(p[target] / sum + 1e-12f);
                correct += top == target;
            }
            for (int k = 2; k >= 0; k--)
                backward(&net[k], k ? net[k - 1].y : xb, k ? net[k - 1].dy : NULL, B, 0.03f);
        }
        if (epoch % 10 == 0) printf("epoch %d: loss %.5f acc %.3f\n", epoch, loss / n, (double)correct / n);
    }
    for (int k = 0; k < 3; k++) {
        Layer *l = &net[k];
        double sum = 0;
        for (int i = 0; i < l->in * l->out; i++) sum += fabsf(l->w[i]);
        printf("layer %d checksum %a\n", k, sum);
        free(l->w); free(l->b); free(l->vw); free(l->vb); free(l->y); free(l->dy);
    }
    free(X); free(order);
    return 0;
}
