/* Confines itself with seccomp, and then allocates. Usage: sandboxed FILTER prctl|syscall
 * itself|another, where the last says which program allocates; or sandboxed strict. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), RETURN(action)
#define FILTER(rules) ((struct sock_fprog){sizeof(rules) / sizeof *(rules), rules})

static struct sock_filter kills_one[] = {LOAD(nr), ON(process_vm_readv, KILL_PROCESS),
                                         RETURN(ALLOW)};
static struct sock_filter traps_one[] = {LOAD(nr), ON(process_vm_readv, TRAP), RETURN(ALLOW)};
static struct sock_filter allows_all[] = {LOAD(nr), ON(reboot, KILL_PROCESS), RETURN(ALLOW)};
/* Of the calls that a profiler might add, only those that this program and its loader make. */
static struct sock_filter allows_few[] = {LOAD(nr),
                                          ON(process_vm_readv, KILL_PROCESS),
                                          ON(getpid, KILL_PROCESS),
                                          ON(gettid, KILL_PROCESS),
                                          ON(readlinkat, KILL_PROCESS),
                                          ON(nanosleep, KILL_PROCESS),
                                          ON(sched_yield, KILL_PROCESS),
                                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
                                          LOAD(args[2]),
                                          BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 4, 0, 1),
                                          RETURN(KILL_PROCESS),
                                          RETURN(ALLOW)};

static void *volatile kept;

#define KEEPS(name, size)                                  \
    static __attribute__((noipa)) void *name(void *unused) \
    {                                                      \
        void *block = malloc(size);                        \
        kept = block;                                      \
        return block;                                      \
    }

KEEPS(in_first_thread, 3001)
KEEPS(in_other_thread, 3002)
KEEPS(in_child, 3003)
KEEPS(is_freed, 3004)

static __attribute__((noipa)) int under_large_frame(void)
{
    volatile char frame[20000] = {0};
    return !in_first_thread(NULL) + frame[0];
}

static int allocate(void)
{
    under_large_frame();
    free(is_freed(NULL));
    pthread_t thread;
    pthread_create(&thread, NULL, in_other_thread, NULL);
    pthread_join(thread, NULL);
    if (!fork())
        _exit(!in_child(NULL));
    int status;
    return wait(&status) < 0 || status;
}

int main(int count, char **words)
{
    if (count == 1)
        return allocate();
    if (count == 2) {
        free(is_freed(NULL));
        long failed = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
        free(is_freed(NULL));
        syscall(SYS_exit, failed);
    }
    struct sock_fprog filter = !strcmp(words[1], "kills_one")    ? FILTER(kills_one)
                               : !strcmp(words[1], "traps_one")  ? FILTER(traps_one)
                               : !strcmp(words[1], "allows_few") ? FILTER(allows_few)
                                                                 : FILTER(allows_all);
    /* As libseccomp tries what the kernel has, and as a filter that the kernel refuses. */
    syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, kills_one});

    if (!strcmp(words[2], "prctl") ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
                                   : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter))
        return 2;
    return !strcmp(words[3], "itself") ? allocate() : execl(words[0], words[0], NULL);
}
