//: usable_memory
// The least of some bytes, and the limits in this file of a control group and of its ancestors.
static double within_group(double bytes, const char *root, char *group, const char *name)
{
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[4200];
        *end = 0;
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        FILE *const file = fopen(path, "r");
        double limit;
        if (file && fscanf(file, "%lf", &limit) == 1 && limit < bytes)
            bytes = limit;
        if (file)
            fclose(file);
    }
    return bytes;
}

// A count that Open MPI, MPICH or Slurm gave at the launch. `getenv` no longer sees it.
static double launched(const char *open_mpi, const char *mpich, const char *slurm)
{
    FILE *const file = fopen("/proc/self/environ", "r");
    double count = 1, of_slurm = 1;
    char entry[64] = "";
    for (int letter, length = 0; file && (letter = getc(file)) != EOF;) {
        if (length < 63)
            entry[length++] = letter;
        if (letter != 0)
            continue;
        sscanf(entry, open_mpi, &count);
        sscanf(entry, mpich, &count);
        sscanf(entry, slurm, &of_slurm);
        length = 0;
    }
    if (file)
        fclose(file);
    return count > 1 ? count : fmax(of_slurm, 1);
}

static double usable_memory(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    FILE *const groups = fopen("/proc/self/cgroup", "r");
    for (char line[4096], group[4096]; groups && fgets(line, sizeof line, groups);) {
        if (sscanf(line, "0::%[^\n]", group) == 1)
            bytes = within_group(bytes, "/sys/fs/cgroup", group, "memory.max");
        else if (sscanf(line, "%*d:memory:%[^\n]", group) == 1)
            bytes = within_group(bytes, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    }
    if (groups)
        fclose(groups);
    bytes /= launched("OMPI_COMM_WORLD_LOCAL_SIZE=%lf", "MPI_LOCALNRANKS=%lf", "SLURM_STEP_TASKS_PER_NODE=%lf");
    struct rlimit resident;
    if (getrlimit(RLIMIT_RSS, &resident) == 0 && resident.rlim_cur < bytes)
        bytes = resident.rlim_cur;
    return bytes * launched("OMPI_COMM_WORLD_SIZE=%lf", "PMI_SIZE=%lf", "SLURM_STEP_NUM_TASKS=%lf");
}

//: allocate usable taken
static double usable, taken;

// The system would promise more than it has, and end the program once that is used.
static void *allocate(size_t count, size_t size)
{
    if (usable == 0)
        usable = usable_memory();
    taken += (double)count * size;
    void *zeros = taken <= usable ? calloc(count, size) : NULL;
    if (!zeros)
        fail($mesh_line, "use fewer nodes, PRECISION SINGLE, or more ranks", "the mesh is too large for memory: it needs at least %.3g GB, and %s", taken / 1e9, taken <= usable ? "a limit on this process allows less" : "there is less");
    return zeros;
}

//: new_field
// One more layer lets a field be compared with itself two nodes on.
static layer *new_field(void)
{
    return allocate($layers + 1, sizeof(layer));
}

int setenv(const char *name, const char *value, int overwrites);
//: set_up
// On ranks, fields of any size that matters are divided, even where that saves no time.
setenv("PARAC_SPREAD_MB", "4", 0);

//: new_field_if_room
// Leaves half of the memory free.
static layer *new_field_if_room(void)
{
    const double bytes = (double)$layers * sizeof(layer);
    layer *const zeros = taken + bytes <= usable / 2 ? calloc($layers, sizeof(layer)) : NULL;
    taken += zeros ? bytes : 0;
    return zeros;
}
