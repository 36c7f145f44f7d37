// Particles write some of their own members, and read others of neighbours that the data picks.
// stats: guards_passed >= 2, parallel_regions > 0
#include <stdio.h>
#include <stdlib.h>

typedef struct { double x, y; } Pair;
typedef struct { Pair place, force; double mass[3]; int next; } Particle;

__attribute__((noinline)) static void pull(int n, Particle *all)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel
        Particle *own = &all[i];
        own->force = (Pair){0, 1};
        for (int j = own->next, steps = 0; steps < 9; j = all[j].next, steps++) {
            const Particle *other = &all[j];
            own->force.x += (other->place.x - own->place.x) * other->mass[2];
            own->force.y += other->place.y / (1 + steps);
        }
    }
}

__attribute__((noinline)) static void weigh(int n, Particle *all)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        all[i].mass[0] = all[all[i].next].mass[1] / 3;
}

// Each of the rest reads what another iteration writes.
__attribute__((noinline)) static void follow(int n, Particle *all)
{
    for (int i = 0; i < n; i++) // expect: serial
        all[i].force.y = all[all[i].next].force.y / 2 + 1;
    for (int i = 0; i < n; i++) // expect: serial
        all[i].mass[1] = all[all[i].next].mass[i % 3] / 2 + 1;
    for (int i = 0; i < n; i++) { // expect: serial
        const Pair *either = i % 7 ? &all[all[i].next].place : &all[all[i].next].force;
        all[i].force.x = either->x / 2 + 1;
    }
    for (int i = 0; i < n; i++) // expect: serial
        all[i].mass[2] = ((double *)all)[all[i].next * 8 + 6] / 2 + 1;
}

int main(void)
{
    int n = 5003;
    Particle *all = malloc(n * sizeof *all);
    for (int i = 0; i < n; i++)
        all[i] = (Particle){{i * 0.3, 1.0 / (i + 1)}, {0, 0}, {1, i % 5, i % 3}, (i * 31 + 7) % n};
    pull(n, all);
    weigh(n, all);
    follow(n, all);
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum = sum * 0.999 + all[i].force.x + all[i].force.y + all[i].mass[0] + all[i].mass[1] + all[i].mass[2];
    printf("%a\n", sum);
    free(all);
    return 0;
}
