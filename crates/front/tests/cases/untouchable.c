// flags: -fopenmp
#include <setjmp.h>
#include <immintrin.h>

jmp_buf point;
void jumps(int n) { if (setjmp(point)) while (n) n--; }
void nests(int n) { int inner(void) { return n; } while (n) n--; }
__attribute__((optimize("fast-math"))) void optimized(void);
void between(void) {}
void optimized(void) {}
__attribute__((target("avx2"))) void targeted(void) {}
extern inline __attribute__((gnu_inline)) void only_inline(void) {}
void threaded(int *a) {
#pragma omp parallel for
    for (int i = 0; i < 9; i++) a[i] = 0;
}
#pragma GCC push_options
#pragma GCC optimize("O0")
void under_pragma(void) {}
#pragma GCC pop_options
void after_pragma(void) {}
void contracts(void) {
#pragma STDC FP_CONTRACT ON
}
_Decimal64 price;
void after_error(void) {}
