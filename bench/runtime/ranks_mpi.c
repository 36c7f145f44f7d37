/* Messages between two ranks. ranks.parac does the same with PARAC's. */
#include "measure.h"
#include <mpi.h>
#include <unistd.h>

static int rank;

static void send(void *data, int size) { MPI_Send(data, size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD); }
static void receive(void *data, int size) { MPI_Recv(data, size, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

static void round_trips(void *data, int size) {
    for (long i = 0; i < REPEATS; i++) {
        if (rank == 0) send(data, size);
        receive(data, size);
        if (rank == 1) send(data, size);
    }
}

static void small_trips(void) { long value = 0; round_trips(&value, sizeof value); }
static void halo_trips(void) { double halo[HALO] = {0}; round_trips(halo, sizeof halo); }

static void stream(void) {
    for (long i = 0, value = 0; i < REPEATS; i++) (rank == 0 ? send : receive)(&value, sizeof value);
    (rank == 1 ? send : receive)(NULL, 0);
}

static void take_part(const char *name, void (*repeated)(void)) {
    if (rank == 0) measure(name, repeated);
    else for (int run = 0; run <= RUNS; run++) repeated();
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    take_part("round_trip", small_trips);
    take_part("stream", stream);
    take_part("halo", halo_trips);
    /* Over TCP, MPICH may never end unless the ranks start to end together. */
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(200000);
    MPI_Finalize();
}
