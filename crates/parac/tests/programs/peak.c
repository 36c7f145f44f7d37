/* Runs a command, and writes to a file the most kB that any one of its processes had in memory. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct rusage usage;
    int status;
    if (fork() == 0) {
        execvp(argv[1], argv + 1);
        return 127;
    }
    if (wait3(&status, 0, &usage) < 0)
        return 127;
    fprintf(fopen("peak", "w"), "%ld", usage.ru_maxrss);
    return status != 0;
}
