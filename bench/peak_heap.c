/* Runs a command, and writes its peak of anonymous memory, in bytes, to a file.
 * Usage: peak_heap FILE COMMAND...
 *
 * The kernel's own peak includes mapped files, and polling can miss the top. But anonymous memory
 * falls only in a few system calls, so this holds the command at each of them and reads RssAnon.
 * Processes that the command starts are not counted. */
#include <err.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD(call)                                   \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static int listener;
static sem_t has_listener;
static _Atomic long peak_kib;

static long field(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    return line ? strtol(line + strlen(name), NULL, 10) : 0;
}

static void measure(unsigned thread)
{
    char path[32];
    char status[8192] = "";
    snprintf(path, sizeof path, "/proc/%u/status", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fread(status, 1, sizeof status - 1, file) && field(status, "\nPPid:") == getpid() &&
        field(status, "\nRssAnon:") > peak_kib)
        peak_kib = field(status, "\nRssAnon:");
    fclose(file);
}

static void *watch(void *unused)
{
    sem_wait(&has_listener);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;
        measure(call.pid);
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
    return unused;
}

/* Applies to this thread and what it starts, so the watcher must be running already. */
static void hold_calls_that_free(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        HOLD(SYS_munmap),
        HOLD(SYS_mremap),
        HOLD(SYS_brk),
        HOLD(SYS_madvise),
        HOLD(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
    if (listener < 0)
        err(1, "seccomp");
    sem_post(&has_listener);
}

int main(int count, char **words)
{
    pthread_t watcher;
    pid_t command;
    int status;
    FILE *result = count > 2 ? fopen(words[1], "we") : NULL;
    if (!result)
        errx(2, "usage: peak_heap FILE COMMAND...");
    sem_init(&has_listener, 0, 0);
    if (pthread_create(&watcher, NULL, watch, NULL))
        errx(1, "cannot start a thread");
    hold_calls_that_free();
    if (posix_spawnp(&command, words[2], NULL, NULL, words + 2, environ) ||
        waitpid(command, &status, 0) < 0)
        errx(1, "cannot run %s", words[2]);
    fprintf(result, "%ld\n", peak_kib * 1024);
    return fclose(result) || status;
}
