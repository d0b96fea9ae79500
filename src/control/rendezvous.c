#include "control/rendezvous.h"

#include "base/clock.h"
#include "base/guarded_path.h"
#include "base/io.h"
#include "base/text.h"
#include "host/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SILENCE_LIMIT_NS (3 * NS_PER_S)

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool clear_stale(const struct sockaddr_un *address, int folder, struct error *error)
{
    const char *path = address->sun_path;
    struct stat status;
    if (fstatat(folder, base_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return fail(error, "%s exists and is not a socket; choose another path", path);
    int probe = new_socket();
    bool stale = connect(probe, address, sizeof *address) < 0 && errno == ECONNREFUSED;
    close_fd(&probe);
    if (!stale)
        return fail(error, "the socket %s is in use; choose another path", path);
    return unlinkat(folder, base_name(path), 0) == 0 ||
           fail_errno(error, "cannot replace the stale socket %s", path);
}

/* Clients wait for the file to appear, so it gets its name only when it already listens. */
static bool listen_at(int listener, int folder, const char *name)
{
    struct sockaddr_un draft = {.sun_family = AF_UNIX};
    snprintf(draft.sun_path, sizeof draft.sun_path, "/proc/self/fd/%d/.uncork-%d-%llx", folder,
             getpid(), (unsigned long long)monotonic_ns());

    /* The file takes its mode from the socket. */
    bool bound = fchmod(listener, 0600) == 0 && bind(listener, &draft, sizeof draft) == 0;
    bool named = bound && listen(listener, RENDEZVOUS_MAX_PENDING) == 0 &&
                 linkat(AT_FDCWD, draft.sun_path, folder, name, 0) == 0;
    int cause = errno;
    if (bound)
        unlink(draft.sun_path);
    errno = cause;
    return named;
}

static int open_folder_of(const char *path, struct error *error)
{
    char *folder_path = xasprintf("%.*s.", (int)(base_name(path) - path), path);
    int folder = open_guarded(folder_path, O_PATH | O_DIRECTORY, error);
    free(folder_path);
    if (folder < 0)
        error_prepend(error, "cannot listen on %s: ", path);
    return folder;
}

bool rendezvous_open(struct rendezvous *place, const char *path, const struct host *host,
                     const struct notes *notes, struct error *error)
{
    *place = (struct rendezvous){.host = host, .notes = notes, .listener = -1, .client = -1};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path)
        return fail(error, "a socket's path must have 1 to %zu bytes, and this one is too %s: %s",
                    sizeof address.sun_path - 1, *path ? "long" : "short", path);
    memcpy(address.sun_path, path, strlen(path));
    int folder = open_folder_of(path, error);
    bool listens = folder >= 0 && clear_stale(&address, folder, error) &&
                   (((place->listener = new_socket()) >= 0 &&
                     listen_at(place->listener, folder, base_name(path))) ||
                    fail_errno(error, "cannot listen on %s", path));
    close_fd(&folder);
    if (!listens)
        return false;
    place->path = path;
    lstat(path, &place->file);
    return true;
}

/* Forgets a client, and returns its connection. The others stay in the order of their deadlines. */
static int remove_client(struct rendezvous *place, size_t index)
{
    struct pending_client *client = &place->pending[index];
    int fd = client->fd;
    memmove(client, client + 1, (--place->pending_count - index) * sizeof *client);
    return fd;
}

static void drop_client(struct rendezvous *place, size_t index, const char *reason)
{
    note(place->notes, "dropped a client that %s", reason);
    close(remove_client(place, index));
}

static void admit_client(struct rendezvous *place)
{
    int fd = accept4(place->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    if (place->pending_count == RENDEZVOUS_MAX_PENDING)
        drop_client(place, 0, "stayed silent");
    place->pending[place->pending_count++] =
        (struct pending_client){.fd = fd, .deadline = monotonic_ns() + SILENCE_LIMIT_NS};
}

static bool shares_pid_namespace(pid_t peer)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", peer);
    struct stat theirs;
    struct stat ours;
    return peer > 0 && (stat(path, &theirs) < 0 || stat("/proc/self/ns/pid", &ours) < 0 ||
                        theirs.st_ino == ours.st_ino);
}

/* Returns NULL if the client may have that process measured. */
static const char *refusal_reason(const struct rendezvous *place, int fd, pid_t pid)
{
    struct ucred peer;
    struct thread_status named;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        !shares_pid_namespace(peer.pid))
        return "is in another pid namespace, where pids mean other processes";
    if (pid <= 0 || !thread_read_status(place->host, pid, &named) || named.pid == getpid())
        return "named no process that can be measured";
    if (named.pid != peer.pid && peer.uid != 0 && peer.uid != named.uid)
        return "named another user's process";
    return NULL;
}

/* Returns the pid once all of it has come and it is allowed. */
static pid_t hear_client(struct rendezvous *place, size_t index)
{
    struct pending_client *client = &place->pending[index];
    ssize_t got =
        read(client->fd, client->named + client->received, sizeof client->named - client->received);
    client->received += (size_t)MAX(got, 0);
    if (client->received < sizeof client->named) {
        if (got == 0 || (got < 0 && errno != EAGAIN))
            drop_client(place, index, "left before it had sent a whole pid");
        else if (monotonic_ns() >= client->deadline)
            drop_client(place, index, "stayed silent");
        return 0;
    }
    pid_t pid;
    memcpy(&pid, client->named, sizeof pid);
    const char *reason = refusal_reason(place, client->fd, pid);
    if (reason) {
        drop_client(place, index, reason);
        return 0;
    }
    place->client = remove_client(place, index);
    return pid;
}

pid_t rendezvous_await(struct rendezvous *place, int interruption)
{
    close_fd(&place->client);
    for (;;) {
        struct pollfd watched[2 + RENDEZVOUS_MAX_PENDING] = {{interruption, POLLIN},
                                                             {place->listener, POLLIN}};
        for (size_t i = 0; i < place->pending_count; i++)
            watched[2 + i] = (struct pollfd){.fd = place->pending[i].fd, .events = POLLIN};
        uint64_t now = monotonic_ns();
        struct timespec patience = timespec_from_ns(MAX(place->pending[0].deadline, now) - now);
        ppoll(watched, 2 + place->pending_count, place->pending_count ? &patience : NULL, NULL);
        if (watched[0].revents)
            return 0;
        if (watched[1].revents)
            admit_client(place);
        for (size_t i = place->pending_count; i--;) {
            pid_t pid = hear_client(place, i);
            if (pid)
                return pid;
        }
    }
}

static void stop_listening(struct rendezvous *place)
{
    struct stat status;
    if (place->path && lstat(place->path, &status) == 0 && status.st_dev == place->file.st_dev &&
        status.st_ino == place->file.st_ino)
        unlink(place->path);
    place->path = NULL;
    close_fd(&place->listener);
    while (place->pending_count)
        close(remove_client(place, 0));
}

void rendezvous_reply(struct rendezvous *place)
{
    pid_t own = getpid();
    send(place->client, &own, sizeof own, MSG_NOSIGNAL);
    stop_listening(place);
}

void rendezvous_hang_up(struct rendezvous *place)
{
    close_fd(&place->client);
}

void rendezvous_close(struct rendezvous *place)
{
    rendezvous_hang_up(place);
    stop_listening(place);
}
