// Pure functions that cannot be inlined are called from threads. Those with state are not.
// stats: guards_passed >= 4, guards_failed == 0
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 600 };
typedef struct { float x; double y; } Pair;
struct item { int weight; double value; };

static double table[N], out[N];
static struct item items[N];
static int calls;
static _Thread_local int bias;
static double *alias = out;

static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
static double logs(double x, int n) { return n ? logs(x, n - 1) + table[n] : log(x); }
static int counted(int n) { calls++; return n ? counted(n - 1) + 1 : 0; }
static int biased(int n) { return n ? biased(n - 1) + 1 : bias; }
static double earlier(int n) { return n % 4 ? earlier(n - 1) : out[n / 2]; }
static double hidden(int n) { return n % 4 ? hidden(n - 1) : alias[n / 2]; }
static double sum(const double *p, int n) { return n ? *p + sum(p - 1, n - 1) : 0; }

static Pair spiral(Pair p, char depth)
{
    return depth ? spiral((Pair){ p.y * 0.5, p.x + table[(int)depth] }, depth - 1) : p;
}

int main(void)
{
    bias = 3;
    for (int i = 0; i < N; i++) { // expect forced: parallel
        table[i] = gcd(i, 360);
        items[i] = (struct item){ i * 7 % N, i * 0.5 };
    }
    errno = 0;
    for (int i = 0; i < N; i++) // expect forced: parallel, not vector
        out[i] = logs(i == 20 ? -1 : i == 500 ? 0 : i + 1, i % 9) > 9;
    printf("%d\n", errno == ERANGE);
    for (int i = 0; i < N; i++) { // expect forced: parallel
        Pair p = spiral((Pair){ i, 1 }, i % 7);
        out[i] += p.x + p.y + sum(&table[i], i % 5);
    }
    for (int i = 0; i < N; i++) { // expect forced: parallel
        const struct item *best = NULL;
        for (int k = 0; k < i % 20; k++)
            if (!best || items[items[i].weight / (k + 1)].weight > best->weight)
                best = &items[items[i].weight / (k + 1)];
        out[i] += best ? best->value : -1;
    }
    for (int i = 0; i < N; i++) // expect forced: serial
        out[i] += counted(i % 5);
    for (int i = 0; i < N; i++) // expect forced: serial
        out[i] += biased(i % 5);
    for (int i = 0; i < N; i++) // expect forced: serial
        out[i] += earlier(i);
    for (int i = 0; i < N; i++) // expect forced: serial
        out[i] += hidden(i);
    for (int i = 0; i < N; i++) // expect forced: serial
        out[i] += sum(&out[i], i % 3);
    double total = 0;
    for (int i = 0; i < N; i++)
        total = total * 0.99 + out[i];
    printf("%a %d\n", total, calls);
    return 0;
}
