/* Starts the ranks before the program's own constructors, and keeps MPI out of the program's sight. */

extern const char __start_parac_plans[] __attribute__((weak, visibility("hidden")));
extern const char __stop_parac_plans[] __attribute__((weak, visibility("hidden")));

/* By these, launchers tell a process how many there are, or at least that it is one of them. */
static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
static const char *const MARKS[] = {"PMIX_RANK", "PMI_RANK", "PMI_PORT", "PALS_RANKID", "ALPS_APP_PE"};

#define EACH(item, list) for (const char *const *item = list; item < list + sizeof list / sizeof *list; item++)

static long announced_size(void) {
    EACH(name, SIZES) if (getenv(*name)) return atol(getenv(*name));
    return 0;
}

static int is_marked(void) {
    EACH(name, MARKS) if (getenv(*name)) return 1;
    return 0;
}

static ElfW(Addr) entry_of(struct dl_phdr_info *module, int tag) {
    for (int at = 0; at < module->dlpi_phnum; at++)
        if (module->dlpi_phdr[at].p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (void *)(module->dlpi_addr + module->dlpi_phdr[at].p_vaddr); entry->d_tag; entry++)
                if (entry->d_tag == tag) return entry->d_un.d_ptr;
    return 0;
}

/* The loader has relocated the entries of most modules. */
static void *table_of(struct dl_phdr_info *module, int tag) {
    ElfW(Addr) address = entry_of(module, tag);
    return (void *)(address < module->dlpi_addr ? module->dlpi_addr + address : address);
}

/* Nonzero if the program or one of its libraries imports a function that starts MPI. */
static int program_uses_mpi(struct dl_phdr_info *module, size_t size, void *unused) {
    static const char *const STARTS[] = {"MPI_Init", "MPI_Init_thread", "MPI_Session_init", "mpi_init_",
                                         "mpi_init_thread_", "mpi_init_f08_", "mpi_init_thread_f08_"};
    static const int TABLES[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    for (int table = 0; table < 2; table++) {
        const ElfW(Rela) *use = table_of(module, TABLES[table][0]);
        for (size_t left = entry_of(module, TABLES[table][1]) / sizeof *use; left--; use++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(use->r_info)];
            if (symbol == symbols || symbol->st_shndx != SHN_UNDEF) continue;
            EACH(name, STARTS) if (!strcmp(names + symbol->st_name, *name)) return 1;
        }
    }
    return 0;
}

static unsigned long mix(unsigned long digest, const void *bytes, size_t size) {
    while (size--) digest = (digest ^ ((const unsigned char *)bytes)[size]) * 0x100000001b3;
    return digest;
}

/* The variants of one libm for different processors disagree on about one argument in a thousand. */
static unsigned long digest_libm(void) {
    static const char *const UNARY[] = {"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh",
                                        "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf"};
    static const char *const BINARY[] = {"pow", "atan2", "hypot"};
    static const char *const SINGLE[] = {"sinf", "cosf", "tanf", "expf", "logf", "tanhf"};
    unsigned long digest = mix(1, gnu_get_libc_version(), strlen(gnu_get_libc_version()));
#define PROBE(list, type, parameters, arguments) \
    EACH(name, list) { \
        type(*function) parameters = dlsym(RTLD_NEXT, *name); \
        for (int step = 1; function && step <= 4096; step++) { \
            double x = step / 4099.0; \
            type result = function arguments; \
            digest = mix(digest, &result, sizeof result); \
        } \
    }
    PROBE(UNARY, double, (double), (x))
    PROBE(BINARY, double, (double, double), (x, 1.7 + x))
    PROBE(SINGLE, float, (float), (x))
    return digest;
}

static int is_in_line(FILE *stream) {
    return stream->_IO_write_ptr > stream->_IO_write_base && stream->_IO_write_ptr[-1] != '\n';
}

static ssize_t print_on_host(void *descriptor, const char *text, size_t size) {
    __parac_ranks_print_3((long)descriptor, text, size);
    return size;
}

static FILE *stream_to_host(long descriptor) {
    FILE *stream = fopencookie((void *)descriptor, "w", (cookie_io_functions_t){.write = print_on_host});
    setvbuf(stream, NULL, _IONBF, 0);
    return stream;
}

/* Another thread may exit too. */
static void exit_on_host(int status, void *unused) {
    on_exit(exit_on_host, NULL);
    __parac_ranks_exit_3(status);
}

/* A launcher takes a rank that leaves without MPI_Finalize for a failure, whatever its status. */
__attribute__((weak, visibility("hidden"))) void _exit(int status) {
    __parac_ranks_exit_3(status);
    __parac_ranks_hurry_3();
    for (;;) syscall(SYS_exit_group, status);
}

__attribute__((weak, visibility("hidden"))) void _Exit(int status) { _exit(status); }

/* UCX, which MPI libraries use, takes over some signals as soon as it is loaded. */
static void read_action(int signal, struct sigaction *action) {
    Dl_info owner;
    memset(action, 0, sizeof *action);
    sigaction(signal, NULL, action);
    if (dladdr((void *)action->sa_handler, &owner) && owner.dli_fname && strstr(owner.dli_fname, "/libucs."))
        memset(action, 0, sizeof *action);
}

static void begin(void) {
    static struct shim shim = {start, send_to, receive_from, broadcast, gather, sum, test, cancel, finish,
                               digest_libm, is_in_line, 0, __start_parac_plans, __stop_parac_plans};
    struct sigaction actions[32];
    int error = errno, rank = 0;
    if (dl_iterate_phdr(program_uses_mpi, NULL)) return;
    for (int signal = 1; signal < 32; signal++) read_action(signal, &actions[signal]);
    shim.announced = announced_size();
    if (shim.announced ? shim.announced > 1 : is_marked()) {
        rank = __parac_ranks_join_3(&shim);
        /* A program that this one starts is no rank. */
        EACH(name, SIZES) unsetenv(*name);
        EACH(name, MARKS) unsetenv(*name);
        at_quick_exit(__parac_ranks_hurry_3);
    }
    for (int signal = 1; signal < 32; signal++) sigaction(signal, &actions[signal], NULL);
    if (rank) {
        stdout = stream_to_host(1), stderr = stream_to_host(2);
        on_exit(exit_on_host, NULL);
    }
    __parac_ranks_serve_3();
    errno = error;
}

__attribute__((used, section(".init_array.00100"))) static void (*BEGIN)(void) = begin;
