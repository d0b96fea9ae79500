#include "sources/waits/blocked_call.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>

/* It is "running", or the call's number, its arguments if there is a call, and two registers. */
enum sight blocked_call_parse(struct blocked_call *call, const char *text)
{
    char *rest;
    call->number = strtoll(text, &rest, 10);
    if (rest == text)
        return starts_with(text, "running") ? SIGHT_RUNNABLE : SIGHT_NONE;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = call->number < 0 ? 0 : strtoull(rest, &rest, 16);
    call->sp = strtoull(rest, &rest, 16);
    call->pc = strtoull(rest, &rest, 16);
    return call->sp && call->pc ? SIGHT_BLOCKED : SIGHT_NONE;
}

enum sight blocked_call_read(struct blocked_call *call, const struct host *host)
{
    char text[256];
    int fd = host_open(host, O_RDONLY, "/proc/%d/syscall", call->tid);
    ssize_t size = fd < 0 ? -1 : read_some(fd, text, sizeof text - 1);
    close_fd(&fd);
    if (size < 0)
        return errno == EACCES || errno == EPERM ? SIGHT_REFUSED : SIGHT_NONE;
    text[size] = 0;
    return blocked_call_parse(call, text);
}
