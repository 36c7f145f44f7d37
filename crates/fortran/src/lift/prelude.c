void *malloc(unsigned long);
void free(void *);
long syscall(long, ...);
struct __parac_region;
int __parac_enter_3(struct __parac_region *);
# 1 "<math.h>" 3
double sqrt(double), exp(double), log(double), log10(double), sin(double), cos(double), tan(double),
    asin(double), acos(double), atan(double), sinh(double), cosh(double), tanh(double), erf(double),
    erfc(double), asinh(double), acosh(double), atanh(double),
    fabs(double), floor(double), ceil(double), trunc(double), round(double),
    atan2(double, double), hypot(double, double), pow(double, double), fmod(double, double),
    copysign(double, double);
float sqrtf(float), expf(float), logf(float), log10f(float), sinf(float), cosf(float), tanf(float),
    asinf(float), acosf(float), atanf(float), sinhf(float), coshf(float), tanhf(float), erff(float),
    erfcf(float), asinhf(float), acoshf(float), atanhf(float),
    fabsf(float), floorf(float), ceilf(float), truncf(float), roundf(float),
    atan2f(float, float), hypotf(float, float), powf(float, float), fmodf(float, float),
    copysignf(float, float);
long lround(double), lroundf(float), labs(long);
int abs(int);
double cabs(double _Complex);
float cabsf(float _Complex);
double _Complex csqrt(double _Complex), cexp(double _Complex), clog(double _Complex),
    csin(double _Complex), ccos(double _Complex);
float _Complex csqrtf(float _Complex), cexpf(float _Complex), clogf(float _Complex),
    csinf(float _Complex), ccosf(float _Complex);
# 1 "<parac>"
