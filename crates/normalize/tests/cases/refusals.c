int notify(int);
static int factorial(int n) { return n < 2 ? notify(1) : n * factorial(n - 1); }
static int ticket(void) { static _Thread_local int count; return count++; }
static int take(int *cursor) { return ++*cursor; }
int shared;
static int get_shared(void) { return shared; }

void unknown_callee(int n) { while (n--) notify(n); }
void recursion(int *a, int n) { while (n--) a[n] = factorial(n); }
void static_state(int *a, int n) { while (n--) a[n] = ticket(); }
void two_writers(int *a, int n, int *c) { while (n--) a[n] = take(c) - take(c); }
void writer_beside_a_load(int *a, int n, int *c) { while (n--) a[n] = take(c) - a[0]; }
void one_name_twice(int *a, int n) { static int shared; while (n--) a[n] = get_shared(), shared++; }
void with_return(int *a, int n) { while (n--) if (a[n]++) return; }
void with_goto(int *a, int n) { while (n--) if (a[n]++) goto out; out:; }
void with_switch(int *a, int n) { while (n--) switch (a[n]) { case 1: if (n) { case 2: a[n] = 2; } } }
void with_volatile(volatile int *a, int n) { while (n--) a[n] = 0; }
