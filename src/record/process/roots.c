#include "record/process/roots.h"

#include "base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARE_DESCRIPTORS 64

struct view {
    uint64_t namespace, device, inode;
};

/* The namespace is held too, or its mounts would fall apart with its last process. */
struct root {
    struct view view;
    int folder, namespace;
    size_t users;
};

struct proc_path {
    char text[48];
};

static struct proc_path proc_path(pid_t pid, const char *file)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, file);
    return path;
}

static bool read_view(pid_t pid, struct view *view)
{
    struct stat namespace;
    struct stat root;
    if (stat(proc_path(pid, "ns/mnt").text, &namespace) < 0 ||
        stat(proc_path(pid, "root").text, &root) < 0)
        return false;
    *view =
        (struct view){.namespace = namespace.st_ino, .device = root.st_dev, .inode = root.st_ino};
    return true;
}

bool can_afford_descriptor(int fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur)
        return true;
    limit.rlim_cur = limit.rlim_max;
    return (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_max && setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int roots_hold(struct roots *roots, pid_t pid)
{
    struct view own;
    struct view view;
    if (!read_view(pid, &view) || !read_view(getpid(), &own) ||
        memcmp(&view, &own, sizeof own) == 0)
        return -1;
    vec_for_each (root, &roots->all) {
        if (memcmp(&root->view, &view, sizeof view) == 0) {
            root->users++;
            return root->folder;
        }
    }
    int folder = open(proc_path(pid, "root").text, O_PATH | O_CLOEXEC);
    if (folder >= 0 && !can_afford_descriptor(folder))
        close_fd(&folder);
    if (folder >= 0)
        vec_push(&roots->all, (struct root){.view = view,
                                            .folder = folder,
                                            .namespace = open(proc_path(pid, "ns/mnt").text,
                                                              O_RDONLY | O_CLOEXEC),
                                            .users = 1});
    return folder;
}

static void close_root(struct root *root)
{
    close_fd(&root->folder);
    close_fd(&root->namespace);
}

void roots_drop(struct roots *roots, int folder)
{
    vec_for_each (root, &roots->all) {
        if (root->folder == folder && !--root->users) {
            close_root(root);
            *root = roots->all.items[--roots->all.count];
            return;
        }
    }
}

void roots_free(struct roots *roots)
{
    vec_for_each (root, &roots->all)
        close_root(root);
    vec_free(&roots->all);
}
