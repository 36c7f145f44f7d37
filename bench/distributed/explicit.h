/* What the explicit programs share: their blocks, the workloads' hash, and a count of their bytes. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;
static long bytes_received;

static void start(int *argc, char ***argv)
{
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

/* Writes the traffic where a program built by parac would. */
static int finish(void)
{
    long bytes;
    MPI_Reduce(&bytes_received, &bytes, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0 && getenv("PARAC_STATS"))
        fprintf(fopen(getenv("PARAC_STATS"), "w"), "{\"bytes\": %ld}\n", bytes);
    return MPI_Finalize();
}

static int first_row(int of_rank, int rows)
{
    return (long)rows * of_rank / ranks;
}

/* A block has a halo row, its own rows, and another halo row. */
static void exchange_halos(double *block, int rows, int width)
{
    int up = rank > 0 ? rank - 1 : MPI_PROC_NULL, down = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    double *last = block + (long)rows * width;
    MPI_Sendrecv(block + width, width, MPI_DOUBLE, up, 0, last + width, width, MPI_DOUBLE, down, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(last, width, MPI_DOUBLE, down, 1, block, width, MPI_DOUBLE, up, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    bytes_received += ((rank > 0) + (rank + 1 < ranks)) * width * sizeof(double);
}

enum receivers { ROOT, ALL };

static void gather(enum receivers to, const double *own, double *whole, int rows, int width)
{
    int counts[ranks], starts[ranks];
    for (int r = 0; r < ranks; r++) {
        starts[r] = first_row(r, rows) * width;
        counts[r] = first_row(r + 1, rows) * width - starts[r];
    }
    if (to == ALL)
        MPI_Allgatherv(own, counts[rank], MPI_DOUBLE, whole, counts, starts, MPI_DOUBLE, MPI_COMM_WORLD);
    else
        MPI_Gatherv(own, counts[rank], MPI_DOUBLE, whole, counts, starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (to == ALL || rank == 0)
        bytes_received += ((long)rows * width - counts[rank]) * sizeof(double);
}

static void print_hash(const double *values, long count)
{
    uint64_t hash = 1, word;
    for (long i = 0; i < count; i++) {
        memcpy(&word, values + i, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    printf("hash %016llx\n", (unsigned long long)hash);
}
