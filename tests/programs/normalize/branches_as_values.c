// Branches that become values keep their NaNs and signed zeros, and compute nothing new.
#include <math.h>
#include <stdio.h>

#define N 300

static double x[N][N], high[N], low[N], clipped[N][N];

int main(int argc, char **argv)
{
    const double odd[] = { NAN, -0.0, 0.0, -INFINITY, -0.0, -2.5, INFINITY };
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            x[i][j] = odd[(i + j * j) % (i % 7 + 1)];

    for (int i = 0; i < N; i++) { // expect forced: parallel
        double most = x[i][1], least = x[i][2];
        int seen = 0;
        for (int j = 0; j < N; j++) {
            if (x[j][i] < 1 && x[i][j] >= most)
                most = x[i][j];
            if (x[j][i] <= 0)
                if (!(least < x[i][j]))
                    least = x[i][j];
            if (x[i][j] == 0) {
                if (x[j][i] != 0)
                    seen++;
            } else if (x[i][j] == 7)
                seen += N / (argc - 1);
        }
        high[i] = most, low[i] = least, clipped[i][0] = seen;
    }

    for (int i = 0; i < N; i++) // expect forced: parallel
        for (int j = 1; j < N; j++)
            if (x[i][j] < 0)
                clipped[i][j] = -1;
            else
                clipped[i][j] = x[i][j];

    for (int i = 0; i < N; i++)
        printf("%a %a %a %a\n", high[i], low[i], clipped[i][0], clipped[i][N - 1 - i]);
    return 0;
}
