#include "measure.h"
#include <mpi.h>

static int rank;

static void round_trips(void) {
    for (long i = 0, value = 0; i < REPEATS; i++) {
        if (rank == 0) MPI_Send(&value, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_LONG, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&value, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) measure("round_trip", round_trips);
    else for (int run = 0; run <= RUNS; run++) round_trips();
    MPI_Finalize();
}
