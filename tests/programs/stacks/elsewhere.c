/* Runs code from unusual places. With -DLIBRARY, this is the library that it takes some from. */
#include "spin.h"

#define PAGES_OF_THEIR_OWN __attribute__((section("hot"), aligned(4096)))

typedef void spinner(volatile sig_atomic_t *is_up);

#ifdef LIBRARY

PAGES_OF_THEIR_OWN KEPT static void library_leaf(volatile sig_atomic_t *is_up)
{
    while (!*is_up)
        ;
}

void library_entry(volatile sig_atomic_t *is_up)
{
    library_leaf(is_up);
    STAY();
}

spinner *library_leaf_address(void)
{
    return library_leaf;
}

#else

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

PAGES_OF_THEIR_OWN KEPT void own_leaf(volatile sig_atomic_t *is_up)
{
    while (!*is_up)
        ;
}

KEPT void run(spinner *code)
{
    start_timer();
    code(&time_is_up);
    STAY();
}

static char *page_of(void *code)
{
    return (char *)code - (uintptr_t)code % PAGE;
}

static void replace_page(char *page, const char *content)
{
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        page)
        abort();
    memcpy(page, content, PAGE);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

/* As a program does that wants huge pages for its code. */
static void move_to_anonymous_memory(spinner *code)
{
    char copy[PAGE];
    replace_page(page_of(code), memcpy(copy, page_of(code), PAGE));
}

static spinner *map_from(const char *path, long offset)
{
    char *start = mmap(NULL, 4 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(path, O_RDONLY),
                       offset - offset % PAGE);
    return (spinner *)(start + offset % PAGE);
}

static void write_perf_map(spinner *code)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map || fprintf(map, "%lx 40 Precompiled::Method\n", (long)code) < 0 || fclose(map))
        abort();
    puts(path);
}

static spinner *load_library_leaf(void **library)
{
    *library = dlopen("./library.so", RTLD_NOW);
    return ((spinner * (*)(void)) dlsym(*library, "library_leaf_address"))();
}

int main(int count, char **words)
{
    const char *place = words[1];
    void *library;
    spinner *code = own_leaf;
    if (strcmp(place, "moved") == 0) {
        move_to_anonymous_memory(code);
    } else if (strcmp(place, "moved_library") == 0) {
        move_to_anonymous_memory(code = load_library_leaf(&library));
    } else if (strcmp(place, "unloaded_library") == 0) {
        char *page = page_of(load_library_leaf(&library));
        dlclose(library);
        replace_page(page, page_of(own_leaf));
        code = (spinner *)page;
    } else {
        code = map_from(words[2], strtol(words[3], NULL, 0));
        if (strcmp(place, "with_map") == 0)
            write_perf_map(code);
    }
    if (getenv("REPEAT") && puts("ready") && !fflush(stdout))
        for (;;)
            run(code);
    run(code);
    return 0;
}

#endif
