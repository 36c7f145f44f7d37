// Gathers whose arrays are apart, as their allocations show.
// stats: guards_passed >= 5, guards_failed == 0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 5000 };

struct field {
    int n;
    double *from, *to;
};

double *kept, *made;
int at[N];

static void *checked(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        exit(1);
    return memory;
}

static struct field new_field(int n)
{
    struct field it = { n, checked(n * sizeof(double)), checked(n * sizeof(double)) };
    for (int i = 0; i < n; i++)
        it.from[i] = i % 17;
    return it;
}

void gather(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        y[i] = x[at[i] % n] + 1;
}

void through_fields(const struct field *f)
{
    for (int i = 0; i < f->n; i++) // expect forced: parallel
        f->to[i] = f->from[at[i]] * 0.5;
}

void through_globals(void)
{
    for (int i = 0; i < N; i++) // expect forced: parallel
        made[i] = kept[at[i]] - 3;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        at[i] = i * 37 % N;
    struct field *fields = checked(3 * sizeof *fields), copy;
    for (int k = 0; k < 3; k++)
        fields[k] = new_field(N);
    memcpy(&copy, &fields[0], sizeof copy);
    through_fields(&copy);
    through_fields(&fields[1]);
    gather(N - 1, copy.to + 1, copy.from + 1);
    gather(N - 1, copy.from + 1, copy.to + 1);

    void *aligned;
    if (posix_memalign(&aligned, 64, N * sizeof(double)))
        return 1;
    made = aligned;
    kept = realloc(copy.to, 2 * N * sizeof(double));
    through_globals();

    double sum = 0;
    for (int i = 0; i < N; i++)
        sum = sum * 0.999 + made[i] + fields[1].to[i];
    printf("%a\n", sum);
}
