// Without -fPIC an exported function is the one that runs, and without -fopenmp its pragmas
// mean nothing.
void exported(int *a) {
#pragma omp parallel for
    for (int i = 0; i < 9; i++) a[i] = 0;
}
