int shared[4];
_Thread_local int mine;
extern int other __attribute__((alias("mine")));
void release(int *);

int objects(int taken, int plain) {
    static int calls = 7;
    extern int shared[], elsewhere;
    int *p = &(taken);
    calls++;
    mine = shared[plain] + *p;
    other = plain;
    elsewhere = plain;
    { int plain = 1; mine = plain; }
    int guard __attribute__((cleanup(release))) = plain;
    return taken;
}

void decayed(int a[4]) { __typeof__(a) b = a; __auto_type c = a; b[1] = c[1] + (*&a)[1]; }

void declared_in_a_loop(int *out) {
    for (int i = 0; i < 4; i++) {
        static int table[4] = {1, 2, 3, 4};
        extern int shared[];
        out[i] = table[i] + shared[i];
    }
}
