/* In a build for ranks, the loads and stores of common words keep clear of the copies that the runtime
   makes between them. It is not preprocessed. */

static __inline__ __attribute__((__always_inline__)) void __parac_pass_gate(void) {
    __atomic_thread_fence(5);
    if (__builtin_expect(__atomic_load_n(&__parac_gate_3, 2) & 3, 0)) __parac_await_gate_3();
}

static __inline__ __attribute__((__always_inline__)) unsigned long __parac_load(const volatile void *at, int bytes) {
    for (;;) {
        unsigned gate = __atomic_load_n(&__parac_gate_3, 2);
        unsigned long word = bytes == 1   ? __atomic_load_n((const volatile unsigned char *)at, 2)
                             : bytes == 2 ? __atomic_load_n((const volatile unsigned short *)at, 2)
                             : bytes == 4 ? __atomic_load_n((const volatile unsigned *)at, 2)
                                          : __atomic_load_n((const volatile unsigned long *)at, 2);
        if (__builtin_expect((gate & ~3u) == __atomic_load_n(&__parac_gate_3, 2) && !(gate & 3), 1)) return word;
        if (!__parac_await_gate_3()) return word;
    }
}
