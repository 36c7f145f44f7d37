/* Times fibonacci, sum and forest, which the includer defines. It prints their results too. */

#ifndef ON_ALL_THREADS
#define ON_ALL_THREADS
#endif

static void time_recursion(const char *name, long (*recursion)(long), long argument) {
    double times[RUNS];
    long result;
    for (int run = 0; run < RUNS; run++) {
        volatile long unknown = argument;
        double start = now();
        ON_ALL_THREADS
        result = recursion(unknown);
        times[run] = now() - start;
    }
    print_median(name, times);
    printf("%s_result %ld\n", name, result);
}

static void time_recursions(void) {
    time_recursion("fibonacci", fibonacci, 35);
    time_recursion("sum", sum, (long)full_tree(22));
    time_recursion("search", forest, 20000);
}
