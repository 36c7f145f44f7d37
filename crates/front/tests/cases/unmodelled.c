#include <stdarg.h>
#include <stdlib.h>

struct flags { unsigned low : 3; int whole; };
struct __attribute__((packed)) packed { char c; int i; };
union either { int i; float f; };
typedef int unaligned __attribute__((aligned(1)));
typedef int lanes __attribute__((vector_size(16)));

void memory(struct flags *f, struct packed *p, union either *u, unaligned *m, int n) {
    f->low = n;
    f->whole = n;
    p->i = n;
    u[0] = u[1];
    u->f = u[1].i;
    m[1] = n;
}

void types(volatile int v, _Atomic int *a, long double *l, _Complex int *c, lanes *w, int n) {
    n = v;
    *a += n;
    n = *l;
    n += 1.0L;
    __real__ c[0] = n;
    w[0][1] = n;
    n = (__int128)n * n >> 64;
}

void builtins(int (*call)(int), int n, ...) {
    va_list list;
    va_start(list, n);
    n = va_arg(list, int);
    n = call(n);
    char *p = alloca(n);
    n = __builtin_LINE() + __builtin_constant_p(n);
    n = __func__[0];
    n = n ?: 1;
    n = _Generic(n, int: 1);
    n = __sync_fetch_and_add(p, 1);
    int output;
    __asm__("" : "=r"(output));
}
