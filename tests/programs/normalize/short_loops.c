// Short inner loops are written out, so that a scratch array declared outside is private.
#include <stdio.h>

#define N 5000

static double position[N][3], energy[N];

int main(void)
{
    double d[3] = { 0 };
    int k = -1;
    for (int i = 0; i < N; i++)
        for (int axis = 0; axis < 3; axis++)
            position[i][axis] = i * (axis + 2) % 17 * 0.1;

    for (int i = 1; i < N - 1; i++) { // expect forced: parallel
        double sum = 0;
        for (int j = i - 1; j <= i + 1; j++) {
            for (k = 0; k < 3; k++)
                d[k] = position[i][k] - position[j][k];
            sum += d[0] * d[1] + d[2];
        }
        energy[i] = sum;
    }

    printf("%d %a %a %a\n", k, d[0], d[1], d[2]);
    for (int i = 0; i < N; i += 97)
        printf("%a\n", energy[i]);
    return 0;
}
