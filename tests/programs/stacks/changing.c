/* Programs that change as they run. Usage: changing HOW [ARGUMENT...] */
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

KEPT void leaf(void)
{
    start_timer();
    SPIN();
}

/* Prints where the library was. */
KEPT void run_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*outer)(void) = library ? (void (*)(void))dlsym(library, "outer") : NULL;
    if (!outer)
        exit(1);
    printf("%p\n", (void *)outer);
    outer();
    dlclose(library);
}

static char *copy_to_memory(const char *path)
{
    static char name[32];
    int fd = memfd_create("code", 0);
    sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30);
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return name;
}

KEPT void *in_thread(void *command)
{
    char **words = command;
    if (*words)
        execv(*words, words);
    else
        leaf();
    return NULL;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(how, "libraries") == 0) {
        for (int i = 2; i < argc; i++)
            run_library(argv[i]);
    } else if (strcmp(how, "memfd-library") == 0) {
        run_library(copy_to_memory(argv[2]));
    } else if (strcmp(how, "memfd-program") == 0) {
        execv(copy_to_memory(argv[2]), argv + 2);
    } else if (strcmp(how, "thread") == 0) {
        pthread_create(&thread, NULL, in_thread, argv + 2);
        pthread_exit(NULL);
    } else if (strcmp(how, "fork") == 0) {
        fork() ? (void)wait(NULL) : leaf();
    } else if (strcmp(how, "named") == 0) {
        prctl(PR_SET_NAME, argv[2]);
        leaf();
    }
    return 0;
}
