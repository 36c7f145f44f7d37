/* The shim is all of parac that knows MPI's types. The user's mpicc compiles it when a program is
   linked with -fparac-mpi: this file, then mpi.c, then guest.c. src/ranks/shim.rs has the same table. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A request is a word. Each call that takes one starts an operation, which `test` completes. */
union request { MPI_Request mpi; long word; };

struct shim {
    void (*start)(int *rank, int *count);
    void (*send)(int to, int tag, const void *, int bytes, union request *);
    /* From any rank, if `from` is negative. */
    void (*receive)(int from, int tag, void *, int bytes, union request *);
    void (*broadcast)(void *, int bytes, union request *);
    void (*gather)(const void *own, void *all, int bytes, union request *);
    /* Each rank gets the sum of the words that all have for it. */
    void (*sum)(const long *each, long *own, union request *);
    int (*test)(union request *, int *from, int *bytes);
    void (*cancel)(union request *);
    void (*finish)(int may_use_network);
    unsigned long (*digest_libm)(void);
    /* Whether the program has begun a line on this stream. The caller holds its lock. */
    int (*is_in_line)(FILE *);
    /* The ranks that the launcher says it has started, or 0. */
    long announced;
    const char *plans, *end_of_plans;
};

/* Gives the rank. */
int __parac_ranks_join_3(const struct shim *);
/* These return only on the host. */
void __parac_ranks_serve_3(void);
void __parac_ranks_exit_3(int status);
/* Ends the elements, or gives up soon. A signal handler may call it. */
void __parac_ranks_hurry_3(void);
/* On an element: text for the host's standard output, or its standard error. */
void __parac_ranks_print_3(int descriptor, const char *, size_t);
