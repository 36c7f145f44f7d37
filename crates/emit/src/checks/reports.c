/* The program may have other uses for these names, or no declarations of them. */
int __parac_print(int, const char *, ...) __asm__("dprintf");
void __parac_exit(int) __asm__("exit");

static void __parac_start_checks(void) __attribute__((__constructor__));
static void __parac_start_checks(void) { __parac_checks_on_3(); }

/* Gives the nearest index that is valid. `end` is 1 if the extent itself is. */
static long __parac_bad_index(const char *__parac_file, int __parac_line, const char *__parac_what,
                              long __parac_index, long __parac_extent, int __parac_end) {
    __parac_check_failed_3(__parac_out_of_bounds, __parac_error, __parac_file, __parac_line,
                           __parac_what, __parac_index, __parac_extent);
    if (__parac_extent + __parac_end <= 0) {
        __parac_print(2, "parac: %s:%d: error: subscript out of bounds in an empty array, "
                         "so the run cannot go on\n", __parac_file, __parac_line);
        __parac_exit(1);
    }
    return __parac_index < 0 ? 0 : __parac_extent - 1 + __parac_end;
}

static void __parac_bad_division(const char *__parac_file, int __parac_line,
                                 const char *__parac_what, int __parac_by_zero) {
    __parac_check_failed_3(__parac_by_zero ? __parac_integer_division_by_zero : __parac_integer_overflow,
                           __parac_error, __parac_file, __parac_line, __parac_what, 0, 0);
}

static void __parac_bad_truncation(const char *__parac_file, int __parac_line,
                                   const char *__parac_what) {
    __parac_check_failed_3(__parac_float_invalid, __parac_error, __parac_file, __parac_line,
                           __parac_what, 0, 0);
}

/* For the tests of the user's facts, which declare it themselves. */
static void __parac_bad_fact(const char *__parac_file, int __parac_line, const char *__parac_what) {
    __parac_check_failed_3(__parac_false_fact, __parac_error, __parac_file, __parac_line,
                           __parac_what, 0, 0);
}

/* A result that is not finite is an exception only if it does not come from an operand. */
static void __parac_not_finite(const char *__parac_file, int __parac_line, const char *__parac_what,
                               int __parac_pole, long double __parac_result, long double __parac_a,
                               long double __parac_b, long double __parac_c) {
    int __parac_kind = __parac_pole ? __parac_float_division_by_zero : __parac_float_overflow;
    if (__builtin_isnan(__parac_a) || __builtin_isnan(__parac_b) || __builtin_isnan(__parac_c))
        return;
    if (__builtin_isnan(__parac_result))
        __parac_kind = __parac_float_invalid;
    else if (__builtin_isinf(__parac_a) || __builtin_isinf(__parac_b) || __builtin_isinf(__parac_c))
        return;
    __parac_check_failed_3(__parac_kind, __parac_warning, __parac_file, __parac_line, __parac_what,
                           0, 0);
}
