#include "host/mounts.h"

#include "base/io.h"
#include "base/text.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>

char *mount_point(const struct host *host, const char *type, const char *option)
{
    int fd = host_open(host, O_RDONLY, "/proc/mounts");
    FILE *mounts = fd < 0 ? NULL : fdopen(fd, "r");
    if (!mounts) {
        close_fd(&fd);
        return NULL;
    }
    char *found = NULL;
    char strings[8 * KIB];
    for (struct mntent entry; !found && getmntent_r(mounts, &entry, strings, sizeof strings);)
        if (text_equal(entry.mnt_type, type) && (!option || hasmntopt(&entry, option)))
            found = xstrdup(entry.mnt_dir);
    fclose(mounts);
    return found;
}

int cgroup_open(const struct host *host, const char *name, struct error *error)
{
    /* The controller is in the cgroup v2 hierarchy unless a v1 hierarchy has it. */
    char *root = mount_point(host, "cgroup", "perf_event");
    if (!root)
        root = mount_point(host, "cgroup2", NULL);
    if (!root) {
        error_set(error, 0, "cannot find cgroup %s: no cgroup file system is mounted", name);
        return -1;
    }
    int fd = host_open(host, O_RDONLY | O_DIRECTORY, "%s/%s", root, name);
    if (fd < 0)
        error_set_errno(error, "cannot open cgroup %s under %s", name, root);
    free(root);
    return fd;
}
