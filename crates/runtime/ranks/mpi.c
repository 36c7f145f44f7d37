/* MPI's calls, with plain arguments. The program makes none itself, so the world is the shim's. */

/* The largest that every MPI has. */
enum { PARTING_TAG = 32767 };

static void start(int *rank, int *count) {
    int provided;
    /* Under its other name, so that `program_uses_mpi` does not find this call. */
    PMPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
        fputs("parac: this MPI does not support MPI_THREAD_SERIALIZED\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, count);
}

static void send_to(int to, int tag, const void *data, int bytes, union request *request) {
    MPI_Isend(data, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request->mpi);
}

static void receive_from(int from, int tag, void *data, int bytes, union request *request) {
    MPI_Irecv(data, bytes, MPI_BYTE, from < 0 ? MPI_ANY_SOURCE : from, tag, MPI_COMM_WORLD, &request->mpi);
}

static void broadcast(void *data, int bytes, union request *request) {
    MPI_Ibcast(data, bytes, MPI_BYTE, 0, MPI_COMM_WORLD, &request->mpi);
}

static void gather(const void *own, void *all, int bytes, union request *request) {
    MPI_Iallgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, MPI_COMM_WORLD, &request->mpi);
}

static void sum(const long *each, long *own, union request *request) {
    MPI_Ireduce_scatter_block(each, own, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request->mpi);
}

/* Only a receive may ask for its source and size. */
static int test(union request *request, int *from, int *bytes) {
    int is_done;
    MPI_Status status;
    MPI_Test(&request->mpi, &is_done, &status);
    if (is_done && from) {
        *from = status.MPI_SOURCE;
        MPI_Get_count(&status, MPI_BYTE, bytes);
    }
    return is_done;
}

static void cancel(union request *request) {
    MPI_Status status;
    MPI_Cancel(&request->mpi);
    MPI_Wait(&request->mpi, &status);
}

/* Over TCP, MPICH's end waits for an answer from each peer that a rank has sent to, and a peer that
   waits for nothing itself has stopped answering. So all send to all, and then start to end together. */
static void part(void) {
#ifdef MPICH
    int count;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Request *requests = malloc(2 * count * sizeof *requests);
    for (int peer = 0; peer < count; peer++) {
        MPI_Irecv(NULL, 0, MPI_BYTE, peer, PARTING_TAG, MPI_COMM_WORLD, &requests[2 * peer]);
        MPI_Isend(NULL, 0, MPI_BYTE, peer, PARTING_TAG, MPI_COMM_WORLD, &requests[2 * peer + 1]);
    }
    for (int at = 0, is_done; at < 2 * count; at += is_done) {
        MPI_Test(&requests[at], &is_done, MPI_STATUS_IGNORE);
        if (!is_done) usleep(50);
    }
    free(requests);
    usleep(200000);
#endif
}

static void finish(int may_use_network) {
    if (may_use_network) part();
    MPI_Finalize();
}
