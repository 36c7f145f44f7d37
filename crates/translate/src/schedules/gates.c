int sched_yield(void);

static __inline__ void gate_open(int *gate) { __atomic_store_n(gate, 1, 3 /* release */); }

static __inline__ void gate_pass(int *gate) {
    while (!__atomic_load_n(gate, 2 /* acquire */)) sched_yield();
}
