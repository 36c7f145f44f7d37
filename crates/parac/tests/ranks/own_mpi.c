/* It uses MPI itself, so every rank runs its main. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 2) printf("%d\n", sum);
    return MPI_Finalize();
}
