#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

void loops(int *a, unsigned long n) {
    for (unsigned long i = n; i-- > 0;) a[i] = 0;
    for (;;) break;
    for (; n;) n--;
    for (;; n++) {
        int scratch;
        if (a[n]) continue;
        break;
    }
    do n--; while (a[n]);
    do { a[0] = 1; } while (0);
    do { if (n) break; } while (0);
}

void jumps(int *a, int n) {
    switch (n) {
    case 0: a[0] = 1; __attribute__((fallthrough));
    case 1 ... 3: break;
    default: goto out;
    }
    void *target = &&out;
    goto *target;
out:
    return;
}

void unmodelled_conditions(volatile int *flag, int *a, int n) {
    while (*flag)
        for (int i = 0; i < n; i++) a[i] = 0;
    if (flag[n]) a[0] = 1;
    switch (*flag) { case 1: a[1] = 1; }
}

void checks(int n) {
    assert(n > 0);
    if (n > 9) { fprintf(stderr, "%d", n); exit(1); }
}
