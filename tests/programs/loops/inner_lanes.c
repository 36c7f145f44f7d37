// An iteration with arrays of its own runs on one thread, and its inner loops get the lanes.
// stats: guards_passed >= 4, guards_failed == 0, parallel_regions > 0
#include <stdio.h>

enum { ITEMS = 37, BANDS = 53, FEW = 9 };

float in[ITEMS][BANDS], out[ITEMS][BANDS], few[ITEMS][8];

__attribute__((noinline)) static void gather(int n)
{
    for (int m = 0; m < n; m++) { // expect forced: parallel, vector
        float sum[BANDS] = {0}, small[FEW];
        for (int p = 0; p < n; p++)
            for (int b = 0; b < BANDS; b++)
                sum[b] += in[p][m] > in[p][b] ? in[p][b] * in[p][m] : 0.5f;
        for (int b = 0; b < FEW; b++)
            small[b] = sum[b + m % 4] * 3;
        for (int b = 0; b < BANDS; b++)
            out[m][b] = sum[b] / (1 + small[(b + m) % FEW]);
    }
}

// Each loop hands something on: an element, a variable, or its last value.
__attribute__((noinline)) static void carry(int n)
{
    for (int m = 0; m < n; m++) { // expect forced: parallel
        float row[BANDS + 1], last = 0, before = 1;
        for (int b = 0; b <= BANDS; b++)
            row[b] = b;
        for (int b = 0; b < BANDS; b++)
            row[b + 1] = row[b] * 0.5f + in[m][b];
        for (int b = 0; b < BANDS; b++) {
            row[b] += before;
            before = in[m][b];
        }
        for (int b = 0; b < BANDS; b++)
            row[b] *= last = in[m][b] + 1;
        for (int b = 0; b < BANDS; b++)
            row[b] += row[m];
        for (int b = 1; b < BANDS; b++)
            out[m][b] += out[m][b - 1] / 4 + row[b] + last;
    }
}

__attribute__((noinline)) static void eliminate(int n)
{
    for (int m = 0; m < n / 4; m++) { // expect forced: parallel, vector
        int order[4] = {0, 1, 2, 3};
        order[m % 4] = 1;
        for (int k = 0; k < 4; k++)
            for (int b = 0; b < BANDS; b++)
                out[4 * m + k][b] -= out[4 * m + 2][b] * (order[(k + m) % 4] + 0.25f);
    }
}

// The loop is a recurrence in the first round alone.
__attribute__((noinline)) static void start(int n, int steps, int rounds)
{
    for (int m = 0; m < n; m++) // expect forced: parallel, vector
        for (int s = 0; s < steps; s++)
            for (int r = 0; r < rounds; r++) {
                float row[BANDS];
                for (int b = 0; b < BANDS; b++)
                    row[b] = out[m][b];
                for (int b = 1; b < BANDS; b++)
                    row[b] = (r == 0 ? row[b - 1] : row[b]) + 1;
                for (int b = 0; b < BANDS; b++)
                    out[m][b] = row[b];
            }
}

// Eight floats fill half of the widest vector.
__attribute__((noinline)) static void project(int n)
{
    for (int p = 0; p < n; p++) // expect forced: parallel, vector
        for (int m = 0; m < 8; m++) {
            float sum = 0;
            for (int b = 0; b < BANDS; b++)
                sum += out[p][b] * in[m][b];
            few[p][m] = sum / (m + 1);
        }
}

int main(void)
{
    for (int i = 0; i < ITEMS * BANDS; i++)
        in[i / BANDS][i % BANDS] = i * 29 % 83 / 40.0f;
    gather(ITEMS);
    carry(ITEMS);
    eliminate(ITEMS);
    project(ITEMS);
    start(ITEMS / 2, 3, 20);
    for (int p = 0; p < ITEMS; p++) {
        double sum = 0;
        for (int b = 0; b < BANDS; b++)
            sum = sum * 0.9 + out[p][b] + few[p][b % 8];
        printf("%a\n", sum);
    }
    return 0;
}
