#include "record/process/cgroups.h"

#include "host/mounts.h"
#include "records/sideband.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Takes over `fd`. The root's path is "". */
static void add_tree(const struct synthesizer *synthesizer, int fd, const char *path, byte_vec *out)
{
    struct stat status;
    DIR *folder = fstat(fd, &status) == 0 ? fdopendir(fd) : NULL;
    if (!folder) {
        close(fd);
        return;
    }
    /* A cgroup's id is the inode of its folder. */
    union sideband body = {.cgroup = {.id = status.st_ino, .path = *path ? path : "/"}};
    sideband_encode(synthesizer->attr, PERF_RECORD_CGROUP, &body, &(struct sample){0}, out);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (entry->d_type != DT_DIR || !strcmp(name, ".") || !strcmp(name, ".."))
            continue;
        int child = openat(fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        char *child_path = xasprintf("%s/%s", path, name);
        if (child >= 0)
            add_tree(synthesizer, child, child_path, out);
        free(child_path);
    }
    closedir(folder);
}

void synthesize_cgroups(const struct synthesizer *synthesizer, byte_vec *out)
{
    int root = cgroup_open(synthesizer->host, "", &(struct error){0});
    if (root >= 0)
        add_tree(synthesizer, root, "", out);
}
