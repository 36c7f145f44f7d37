/* A library with workers can be unloaded, and its caller can then fork and exit. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    for (int round = 0; round < 200; round++) {
        void *library = dlopen("./part.so", RTLD_NOW);
        assert(library);
        ((void (*)(void))dlsym(library, "part"))();
        dlclose(library);
        assert(!dlopen("./part.so", RTLD_NOW | RTLD_NOLOAD));
    }
    int status;
    if (fork() == 0)
        _exit(0);
    assert(wait(&status) > 0 && status == 0);
    pthread_exit(0);
}
