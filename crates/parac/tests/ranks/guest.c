/* A plain program that ends in the way that its argument names. It must not notice the ranks. */
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((constructor)) static void before(void) { puts("constructor"); }
__attribute__((destructor)) static void after(void) { puts("destructor"); }
static void leave(int signal) { _exit(0); }

int main(int argc, char **argv) {
    int error = errno, flags = fetestexcept(FE_ALL_EXCEPT), handlers = 0, status;
    char line[20] = "";
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        handlers += action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
    }
    printf("%d %d %d %s %s", error, flags, handlers, argv[argc - 1], fgets(line, sizeof line, stdin));
    fflush(stdout);
    switch (argv[1][0]) {
    case 'x': exit(4);
    case 'h': signal(SIGALRM, leave), raise(SIGALRM);
    case 'p': pthread_exit(NULL);
    case 'k': raise(SIGKILL);
    case 'f':
        if (!fork()) exit(5);
        wait(&status);
        return WEXITSTATUS(status);
    }
    return 3;
}
