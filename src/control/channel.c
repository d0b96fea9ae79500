#include "control/channel.h"

#include "base/guarded_path.h"
#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Answers to a client that does not read are kept up to this size, and then dropped. */
#define UNSENT_LIMIT MIB
/* Whole answers, and few enough that a pipe or a socket that polls as writable takes them. */
#define WRITE_LIMIT 500

static bool borrow(int *copy, int fd, int wrong_mode, struct error *error)
{
    /* uncork's own descriptors are close-on-exec, so one with that flag is not an inherited one. */
    if (fcntl(fd, F_GETFD) != 0)
        return fail(error, "the control descriptor %d is not open", fd);
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == wrong_mode)
        return fail(error, "the control descriptor %d is not open for %s", fd,
                    wrong_mode == O_WRONLY ? "reading" : "writing");
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return *copy >= 0 || fail_errno(error, "cannot use the control descriptor %d", fd);
}

static bool borrow_named(int *copy, const char *number, int wrong_mode, struct error *error)
{
    uint64_t fd;
    if (!parse_u64(number, &fd) || fd > INT_MAX)
        return fail(error, "'%s' is not a descriptor's number", number);
    return borrow(copy, (int)fd, wrong_mode, error);
}

static bool is_fifo(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* Being both reader and writer, uncork never waits for a client and never sees one leave. */
static bool open_fifo(int *fd, const char *path, int wrong_mode, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
        return fail(error, "%s is not a FIFO; mkfifo makes one", path);
    *fd = open_guarded(path, O_RDWR | O_NONBLOCK, error);
    if (*fd >= 0)
        return true;
    error_prepend(error, "cannot open the control FIFO %s: ", path);
    error_append(error, "%s", error->code == ENOENT ? "; mkfifo makes one" : "");
    return false;
}

static bool check_no_echo(const struct channel *channel, struct error *error)
{
    struct stat in;
    struct stat out;
    bool echoes = fstat(channel->in, &in) == 0 && fstat(channel->out, &out) == 0 &&
                  S_ISFIFO(in.st_mode) && in.st_dev == out.st_dev && in.st_ino == out.st_ino;
    return !echoes || fail(error, "commands and acknowledgements need a pipe each");
}

bool channel_open_text(struct channel *channel, const char *spec, struct error *error)
{
    *channel = (struct channel){.protocol = PROTOCOL_TEXT, .in = -1, .out = -1};
    if (!starts_with(spec, "fd:") && !starts_with(spec, "fifo:"))
        return fail(error, "--control takes fd:CTL[,ACK] or fifo:CTL[,ACK], not '%s'", spec);
    bool (*get)(int *, const char *, int, struct error *) =
        starts_with(spec, "fd:") ? borrow_named : open_fifo;
    char *copy = xstrdup(strchr(spec, ':') + 1);
    char *out = copy;
    const char *in = strsep(&out, ",");
    bool opened = get(&channel->in, in, O_WRONLY, error) &&
                  (!out || !*out || get(&channel->out, out, O_RDONLY, error));
    free(copy);
    return opened && check_no_echo(channel, error);
}

bool channel_open_bytes(struct channel *channel, int in, int out, struct error *error)
{
    *channel = (struct channel){.protocol = PROTOCOL_BYTES, .in = -1, .out = -1};
    return borrow(&channel->in, in, O_WRONLY, error) &&
           (out < 0 || borrow(&channel->out, out, O_RDONLY, error)) &&
           check_no_echo(channel, error);
}

void channel_close(struct channel *channel)
{
    close_fd(&channel->in);
    close_fd(&channel->out);
    vec_free(&channel->received);
    vec_free(&channel->unsent);
}

void channel_watch(const struct channel *channel, struct pollfd watched[2])
{
    watched[0] = (struct pollfd){.fd = channel->at_end ? -1 : channel->in, .events = POLLIN};
    watched[1] =
        (struct pollfd){.fd = channel->unsent.count ? channel->out : -1, .events = POLLOUT};
}

static bool is_ready(int fd, short events)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, 0) > 0;
}

static void drop_front(byte_vec *bytes, size_t count)
{
    if (count)
        memmove(bytes->items, bytes->items + count, bytes->count -= count);
}

static void send_answers(struct channel *channel)
{
    byte_vec *unsent = &channel->unsent;
    while (unsent->count && is_ready(channel->out, POLLOUT)) {
        ssize_t sent = write(channel->out, unsent->items, MIN(unsent->count, WRITE_LIMIT));
        if (sent < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        /* The client has left. Drop its answers, so that the next client does not read them. */
        drop_front(unsent, sent <= 0 ? unsent->count : (size_t)sent);
    }
}

/* A FIFO without a writer keeps polling as hung up, but another client may come. Opening it for
 * writing prevents that. */
static void outlast_client(struct channel *channel)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", channel->in);
    int both_ways = is_fifo(channel->in) ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
    channel->at_end = both_ways < 0;
    if (both_ways >= 0) {
        close(channel->in);
        channel->in = both_ways;
    }
}

void channel_transfer(struct channel *channel)
{
    send_answers(channel);
    if (channel->at_end || !is_ready(channel->in, POLLIN))
        return;
    byte_vec *received = &channel->received;
    drop_front(received, channel->parsed);
    channel->parsed = 0;
    vec_reserve(received, PIPE_BUF);
    ssize_t got = read(channel->in, received->items + received->count, PIPE_BUF);
    if (got > 0)
        received->count += (size_t)got;
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        outlast_client(channel);
}

void channel_answer(struct channel *channel, bool done)
{
    if (channel->out < 0 || channel->unsent.count >= UNSENT_LIMIT)
        return;
    vec_append(&channel->unsent, done ? "ack\n" : "nak\n",
               channel->protocol == PROTOCOL_TEXT ? sizeof "ack\n" : 1);
    send_answers(channel);
}

static bool next_byte(struct channel *channel, struct request *request)
{
    while (channel->parsed < channel->received.count) {
        char byte = (char)channel->received.items[channel->parsed++];
        if (!byte || byte == '\n' || byte == '\r')
            continue;
        request->kind = byte == 'r'   ? REQUEST_ENABLE
                        : byte == 'p' ? REQUEST_DISABLE
                                      : REQUEST_UNKNOWN;
        snprintf(request->argument, sizeof request->argument, "%.*s",
                 request->kind == REQUEST_UNKNOWN, &byte);
        return true;
    }
    return false;
}

static const char *const verbs[] = {
    [REQUEST_ENABLE] = "enable", [REQUEST_DISABLE] = "disable", [REQUEST_SNAPSHOT] = "snapshot",
    [REQUEST_EVLIST] = "evlist", [REQUEST_PING] = "ping",       [REQUEST_STOP] = "stop",
};

static bool takes_argument(enum request_kind kind, const char *argument)
{
    if (kind == REQUEST_EVLIST)
        return text_equal(argument, "-v") || text_equal(argument, "-g") ||
               text_equal(argument, "-F");
    return kind == REQUEST_ENABLE || kind == REQUEST_DISABLE;
}

static void parse_line(const char *line, struct request *request)
{
    size_t length = strcspn(line, " \t");
    const char *argument = line + length + strspn(line + length, " \t");
    enum request_kind kind = 0;
    while (kind < REQUEST_UNKNOWN &&
           !(strlen(verbs[kind]) == length && starts_with(line, verbs[kind])))
        kind++;
    request->kind = *argument && !takes_argument(kind, argument) ? REQUEST_UNKNOWN : kind;
    snprintf(request->argument, sizeof request->argument, "%s",
             request->kind == REQUEST_UNKNOWN ? line : argument);
}

/* Whether the text so far is the beginning of a command, but not yet a whole one. */
static bool is_unfinished(const char *line, bool ends_in_space, const struct request *request,
                          name_matcher *match, void *context)
{
    bool names_event = request->kind == REQUEST_ENABLE || request->kind == REQUEST_DISABLE;
    if (names_event && *request->argument)
        return match(context, request->argument) == NAME_INCOMPLETE;
    if (names_event || request->kind == REQUEST_EVLIST)
        return ends_in_space && !*request->argument;
    for (size_t i = 0; request->kind == REQUEST_UNKNOWN && i < COUNT_OF(verbs); i++)
        if (starts_with(verbs[i], line))
            return true;
    return text_equal(line, "evlist -");
}

static bool next_line(struct channel *channel, struct request *request, name_matcher *match,
                      void *context)
{
    while (channel->parsed < channel->received.count) {
        const char *start = (const char *)channel->received.items + channel->parsed;
        size_t left = channel->received.count - channel->parsed;
        size_t length = 0;
        while (length < left && start[length] && start[length] != '\n')
            length++;
        bool terminated = length < left;
        bool overlong = length >= REQUEST_LIMIT;
        if (!terminated && !overlong && !channel->at_end && is_ready(channel->in, POLLIN))
            return false;

        char text[REQUEST_LIMIT];
        snprintf(text, sizeof text, "%.*s", overlong ? 40 : (int)length, start);
        const char *line = trim(text);
        parse_line(line, request);
        request->kind = overlong ? REQUEST_UNKNOWN : request->kind;
        bool skipped = channel->mid_overlong || (!*line && !overlong);
        if (!terminated && !overlong && !skipped &&
            is_unfinished(line, start[length - 1] == ' ', request, match, context))
            return false;
        channel->parsed += length + terminated;
        channel->mid_overlong = !terminated && (overlong || channel->mid_overlong);
        if (!skipped)
            return true;
    }
    return false;
}

bool channel_next(struct channel *channel, struct request *request, name_matcher *match,
                  void *context)
{
    return channel->protocol == PROTOCOL_BYTES ? next_byte(channel, request)
                                               : next_line(channel, request, match, context);
}
