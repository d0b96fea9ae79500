#include "sources/waits/causes.h"

#include "base/text.h"
#include "host/syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096

struct question {
    struct cause_finder *finder;
    const struct blocked_call *call;
    struct memory memory;
    struct seen_cause *cause;
};

static void set_cause(struct seen_cause *cause, enum wait_reason reason, const char *object)
{
    cause->reason = reason;
    /* The end of a long path tells more than its start. */
    size_t excess = strlen(object) - MIN(strlen(object), sizeof cause->object - 1);
    snprintf(cause->object, sizeof cause->object, "%s", object + excess);
}

static void set_peer(const struct question *question, enum wait_reason reason, bool is_written,
                     pid_t peer)
{
    struct seen_cause *cause = question->cause;
    char *name = peer ? host_read_line(question->finder->host, "/proc/%d/comm", peer) : NULL;
    set_cause(cause, reason, !name ? "" : is_written ? "to" : "from");
    cause->peer = name ? peer : 0;
    snprintf(cause->peer_name, sizeof cause->peer_name, "%s", name ?: "");
    free(name);
}

static void find_socket(const struct question *question, const char *link_path,
                        const struct open_file *socket)
{
    struct peers *peers = &question->finder->peers;
    char protocol[32] = "";
    getxattr(link_path, "system.sockprotoname", protocol, sizeof protocol - 1);
    if (starts_with(protocol, "UNIX")) {
        set_peer(question, WAIT_SOCKET, socket->is_written, peers_of_unix_socket(peers, socket));
        return;
    }
    const char *peer = peers_of_internet_socket(peers, socket, protocol) ?: "";
    bool listens = starts_with(protocol, "TCP") && starts_with(peer, "on port");
    set_cause(question->cause, listens ? WAIT_CONNECTION : WAIT_SOCKET, peer);
}

static void find_descriptor(const struct question *question, int fd, bool is_written)
{
    const struct blocked_call *call = question->call;
    char path[64];
    char link[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", call->tid, fd);
    link[MAX(readlink(path, link, sizeof link - 1), 0)] = 0;
    const char *bracket = strchr(link, '[');
    struct open_file file = {.pid = call->pid,
                             .tid = call->tid,
                             .fd = fd,
                             .inode = bracket ? strtoull(bracket + 1, NULL, 10) : 0,
                             .is_written = is_written};
    if (starts_with(link, "pipe:"))
        set_peer(question, WAIT_PIPE, is_written, peers_of_pipe(&question->finder->peers, &file));
    else if (starts_with(link, "socket:"))
        find_socket(question, path, &file);
    else if (text_equal(link, "anon_inode:[timerfd]"))
        set_cause(question->cause, WAIT_TIMER, "");
    else if (text_equal(link, "anon_inode:[signalfd]"))
        set_cause(question->cause, WAIT_SIGNAL, "");
    else if (text_equal(link, "anon_inode:[pidfd]"))
        set_cause(question->cause, WAIT_CHILD, "");
    else
        set_cause(question->cause, starts_with(link, "anon_inode:") ? WAIT_POLL : WAIT_FILE,
                  *link == '/' ? link : "");
}

static void find_read(const struct question *question)
{
    find_descriptor(question, (int)question->call->arguments[0], false);
}

static void find_written(const struct question *question)
{
    find_descriptor(question, (int)question->call->arguments[0], true);
}

static void find_listener(const struct question *question)
{
    find_read(question);
    question->cause->reason = WAIT_CONNECTION;
}

static void find_path_at(const struct question *question, uint64_t address)
{
    char path[SMALLEST_PAGE + 1] = "";
    /* The next page need not be there. */
    size_t in_page = SMALLEST_PAGE - address % SMALLEST_PAGE;
    if (memory_read(question->memory, address, path, in_page) && strlen(path) == in_page)
        memory_read(question->memory, address + in_page, path + in_page, SMALLEST_PAGE - in_page);
    set_cause(question->cause, WAIT_FILE, path);
}

static void find_first_path(const struct question *question)
{
    find_path_at(question, question->call->arguments[0]);
}

static void find_second_path(const struct question *question)
{
    find_path_at(question, question->call->arguments[1]);
}

/* Many libraries poll one descriptor before they read it, to have a timeout. */
static void find_polled(const struct question *question)
{
    const uint64_t *arguments = question->call->arguments;
    struct pollfd only;
    set_cause(question->cause, arguments[1] ? WAIT_POLL : WAIT_TIMER, "");
    if (arguments[1] == 1 && memory_read(question->memory, arguments[0], &only, sizeof only))
        find_descriptor(question, only.fd, only.events & POLLOUT);
}

static void find_selected(const struct question *question)
{
    const uint64_t *arguments = question->call->arguments;
    size_t size = MIN(ALIGN_UP((uint64_t)(uint32_t)arguments[0], 64) / 8, sizeof(fd_set));
    uint64_t words[sizeof(fd_set) / sizeof(uint64_t)];
    int count = 0;
    int fd = 0;
    bool is_written = false;
    for (size_t set = 1; set <= 2; set++) {
        if (!arguments[set] || !size || !memory_read(question->memory, arguments[set], words, size))
            continue;
        for (size_t i = 0; i < size / sizeof *words; i++) {
            count += __builtin_popcountll(words[i]);
            fd = words[i] ? 64 * (int)i + __builtin_ctzll(words[i]) : fd;
            is_written |= words[i] && set == 2;
        }
    }
    set_cause(question->cause, count ? WAIT_POLL : WAIT_TIMER, "");
    if (count == 1)
        find_descriptor(question, fd, is_written);
}

static void find_futex(const struct question *question)
{
    struct cause_finder *finder = question->finder;
    const struct blocked_call *call = question->call;
    struct futex_wait wait = futex_wait_of(call, question->memory);
    if (wait.joined && watched_threads_find_inner(finder->threads, finder->host, call->pid,
                                                  (pid_t)wait.joined, false))
        wait = (struct futex_wait){.reason = WAIT_THREAD};
    question->cause->reason = wait.reason;
    question->cause->lock = wait.lock;
    question->cause->has_timeout = wait.has_timeout;
}

static const struct kind_of_call {
    const char *names; /* each between spaces */
    enum wait_reason reason;
    void (*find)(const struct question *question);
} kinds[] = {
    {" futex ", .find = find_futex},
    {" futex_waitv futex_wait semop semtimedop ", WAIT_FUTEX},
    {" read readv pread64 preadv preadv2 recvfrom recvmsg recvmmsg splice tee copy_file_range "
     "getdents64 fstat ioctl readahead fadvise64 flock fcntl ",
     .find = find_read},
    {" write writev pwrite64 pwritev pwritev2 sendto sendmsg sendmmsg sendfile vmsplice connect "
     "fsync fdatasync sync_file_range syncfs ftruncate fallocate ",
     .find = find_written},
    {" accept accept4 ", .find = find_listener},
    {" open creat stat lstat access readlink unlink rename mkdir rmdir link truncate chdir execve "
     "statfs ",
     .find = find_first_path},
    {" openat openat2 newfstatat statx faccessat faccessat2 readlinkat unlinkat renameat renameat2 "
     "mkdirat linkat execveat ",
     .find = find_second_path},
    {" close sync msync io_getevents io_pgetevents io_submit ", WAIT_FILE},
    {" poll ppoll ", .find = find_polled},
    {" select pselect6 ", .find = find_selected},
    {" epoll_wait epoll_pwait epoll_pwait2 io_uring_enter ", WAIT_POLL},
    {" wait4 waitid vfork clone clone3 ", WAIT_CHILD},
    {" nanosleep clock_nanosleep ", WAIT_TIMER},
    {" pause rt_sigsuspend rt_sigtimedwait ", WAIT_SIGNAL},
};

static const struct kind_of_call *kind_named(const char *name)
{
    char word[40];
    snprintf(word, sizeof word, " %s ", name);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(kinds[i].names, word))
            return &kinds[i];
    return NULL;
}

/* A thread also rests outside system calls when it is stopped. */
static void find_outside_calls(const struct question *question)
{
    struct thread_status status;
    if (thread_read_status(question->finder->host, question->call->tid, &status))
        question->cause->reason = strchr("Tt", status.state) ? WAIT_SIGNAL : WAIT_PAGE_FAULT;
}

struct cause_finder cause_finder_of(const struct host *host, struct watched_threads *threads)
{
    return (struct cause_finder){
        .host = host, .threads = threads, .peers = {.host = host, .threads = threads}};
}

struct seen_cause cause_find(struct cause_finder *finder, const struct blocked_call *call,
                             struct memory memory)
{
    struct seen_cause cause = {0};
    struct question question = {.finder = finder, .call = call, .memory = memory, .cause = &cause};
    /* A 32-bit program has other numbers for its calls. */
    const char *name = (call->sp | call->pc) > UINT32_MAX ? syscall_name(call->number) : NULL;
    const struct kind_of_call *kind = name ? kind_named(name) : NULL;
    if (call->number == OUTSIDE_SYSTEM_CALLS)
        find_outside_calls(&question);
    else if (kind && kind->find)
        kind->find(&question);
    else if (name)
        set_cause(&cause, kind ? kind->reason : WAIT_SYSTEM_CALL, kind ? "" : name);
    return cause;
}

void cause_finder_free(struct cause_finder *finder)
{
    peers_free(&finder->peers);
}
