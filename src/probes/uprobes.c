#include "probes/uprobes.h"

#include "base/clock.h"
#include "base/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_tracefs(void)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    int mount = -1;
    if (context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    close_fd(&context);
    return mount >= 0 ? mount : open("/sys/kernel/tracing", O_PATH | O_CLOEXEC);
}

bool uprobes_open(struct uprobes *uprobes)
{
    *uprobes = (struct uprobes){.tracefs = open_tracefs()};
    uprobes->control = openat(uprobes->tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
    if (uprobes->control < 0) {
        close_fd(&uprobes->tracefs);
        return false;
    }
    /* All containers share these names, and pids alone would clash. */
    snprintf(uprobes->group, sizeof uprobes->group, "uncork_%d_%" PRIx64, getpid(), monotonic_ns());
    return true;
}

int64_t uprobes_define(struct uprobes *uprobes, int file, const uint64_t *offsets, size_t count,
                       bool on_return)
{
    unsigned number = uprobes->count++;
    for (size_t i = 0; i < count; i++)
        if (dprintf(uprobes->control, "%c:%s/p%u /proc/self/fd/%d:0x%" PRIx64 "\n",
                    on_return ? 'r' : 'p', uprobes->group, number, file, offsets[i]) < 0)
            return -1;
    char text[96];
    snprintf(text, sizeof text, "events/%s/p%u/id", uprobes->group, number);
    int fd = openat(uprobes->tracefs, text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read_some(fd, text, sizeof text - 1);
    close_fd(&fd);
    text[MAX(size, 0)] = 0;
    return size > 0 ? strtoll(text, NULL, 10) : -1;
}

void uprobes_close(struct uprobes *uprobes)
{
    if (!*uprobes->group)
        return;
    while (uprobes->count)
        dprintf(uprobes->control, "-:%s/p%u\n", uprobes->group, --uprobes->count);
    close(uprobes->control);
    close(uprobes->tracefs);
    *uprobes = (struct uprobes){0};
}
