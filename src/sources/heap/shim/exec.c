/* The shim's file is in uncork's memory. Once uncork has gone, or the program has become another
 * user, the loader would complain of it in each new program. So it is then taken out of LD_PRELOAD.
 */
#include "sources/heap/shim/next.h"
#include "sources/heap/shim/syscalls.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD="

static const char *own_path;

/* In place, since nothing may be allocated after a vfork. The loader skips empty items. */
static void tidy(char *const *environment)
{
    pass_on_forbidden_calls(environment);
    for (; own_path && environment && *environment; environment++) {
        char *item =
            strncmp(*environment, PRELOAD, strlen(PRELOAD)) ? NULL : strstr(*environment, own_path);
        if (item && own_syscall(SYS_faccessat, AT_FDCWD, own_path, R_OK) < 0)
            memset(item, ':', strlen(own_path));
    }
}

#define SPAWN_PARAMETERS                                                       \
    (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions, \
     const posix_spawnattr_t *attributes, char *const *words, char *const *environment)

#define FOR_EACH_STARTER(DO)                                                                      \
    DO(int, execve, (const char *path, char *const *words, char *const *environment),             \
       (path, words, environment), environment)                                                   \
    DO(int, execvpe, (const char *path, char *const *words, char *const *environment),            \
       (path, words, environment), environment)                                                   \
    DO(int, fexecve, (int fd, char *const *words, char *const *environment),                      \
       (fd, words, environment), environment)                                                     \
    DO(int, execv, (const char *path, char *const *words), (path, words), environ)                \
    DO(int, execvp, (const char *path, char *const *words), (path, words), environ)               \
    DO(int, posix_spawn, SPAWN_PARAMETERS, (pid, path, actions, attributes, words, environment),  \
       environment)                                                                               \
    DO(int, posix_spawnp, SPAWN_PARAMETERS, (pid, path, actions, attributes, words, environment), \
       environment)                                                                               \
    DO(int, system, (const char *command), (command), environ)                                    \
    DO(FILE *, popen, (const char *command, const char *mode), (command, mode), environ)

/* Another library's constructor may come before the shim's. */
#define DEFINE(type, symbol, parameters, arguments, environment)               \
    static void *next_##symbol;                                                \
    INTERPOSE(type, symbol, parameters)                                        \
    {                                                                          \
        __typeof__(&shim_##symbol) real = next_##symbol ?: next_find(#symbol); \
        tidy(environment);                                                     \
        return real arguments;                                                 \
    }

FOR_EACH_STARTER(DEFINE)

static size_t count_words(const char *first, va_list *rest)
{
    va_list copy;
    va_copy(copy, *rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(copy, const char *))
        count++;
    va_end(copy);
    return count;
}

/* The forms that take a list are the same as those that take an array. */
#define DEFINE_LISTED(symbol, call)                                    \
    INTERPOSE(int, symbol, (const char *path, const char *first, ...)) \
    {                                                                  \
        va_list rest;                                                  \
        va_start(rest, first);                                         \
        size_t count = count_words(first, &rest);                      \
        char **words = alloca((count + 1) * sizeof *words);            \
        words[0] = (char *)first;                                      \
        for (size_t i = 1; i <= count; i++)                            \
            words[i] = va_arg(rest, char *);                           \
        int result = call;                                             \
        va_end(rest);                                                  \
        return result;                                                 \
    }

DEFINE_LISTED(execl, shim_execv(path, words))
DEFINE_LISTED(execlp, shim_execvp(path, words))
DEFINE_LISTED(execle, shim_execve(path, words, va_arg(rest, char *const *)))

#define FIND(type, symbol, parameters, arguments, environment) next_##symbol = next_find(#symbol);

/* Looking a function up is not safe after a fork. */
__attribute__((constructor)) static void find_starters(void)
{
    Dl_info self;
    own_path = dladdr(&own_path, &self) ? self.dli_fname : NULL;
    FOR_EACH_STARTER(FIND)
}
