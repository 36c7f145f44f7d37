// Only `parac run` builds for the simulator, and it keeps no program. Linked with this file, a
// program that finds STUDY_KEEP set copies itself to that path and ends.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

__attribute__((constructor)) static void keep(void) {
    const char *path = getenv("STUDY_KEEP");
    if (!path) return;
    int self = open("/proc/self/exe", O_RDONLY), copy = creat(path, 0700);
    ssize_t sent = -1;
    if (self >= 0 && copy >= 0)
        do sent = sendfile(copy, self, NULL, 1 << 30);
        while (sent > 0);
    if (sent < 0) perror(path);
    _exit(sent < 0);
}
