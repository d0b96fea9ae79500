#include "host/tracefs.h"

#include "base/io.h"
#include "host/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mount.h>

#define USUAL_PLACE "/sys/kernel/tracing"

static bool is_readable_at(struct tracefs *tracefs, const char *path)
{
    snprintf(tracefs->path, sizeof tracefs->path, "%s", path);
    int fd = host_open(tracefs->host, O_RDONLY | O_DIRECTORY, "%s/events", tracefs->path);
    bool readable = fd >= 0;
    close_fd(&fd);
    return readable;
}

bool tracefs_find(struct tracefs *tracefs, const struct host *host, struct error *error)
{
    tracefs->host = host;
    if (is_readable_at(tracefs, USUAL_PLACE))
        return true;
    char *path = mount_point(host, "tracefs", NULL);
    bool found = path && is_readable_at(tracefs, path);
    if (!path) {
        error_set(error, ENOENT, "tracefs is not mounted");
        error_add_remedy(error,
                         "run as root, or mount it for your group: "
                         "sudo mount -t tracefs -o gid=$(id -g),mode=750 nodev " USUAL_PLACE);
    } else if (!found) {
        error_set(error, EACCES, "this user cannot read %s", path);
        error_add_remedy(error,
                         "run as root, or open it to your group: "
                         "sudo mount -o remount,gid=$(id -g),mode=750 %s",
                         path);
    }
    free(path);
    return found;
}

bool tracefs_find_or_mount(struct tracefs *tracefs, const struct host *host, struct error *error)
{
    if (tracefs_find(tracefs, host, error))
        return true;
    if (error->code != ENOENT || host->root)
        return false;
    if (mount("nodev", USUAL_PLACE, "tracefs", 0, NULL) == 0)
        return tracefs_find(tracefs, host, error);
    if (errno == ENODEV || errno == ENOENT)
        error_set(error, ENODEV, "this kernel has no tracefs");
    return false;
}

char *tracefs_read(const struct tracefs *tracefs, const char *file)
{
    return host_read(tracefs->host, "%s/%s", tracefs->path, file);
}

static void list_system(const struct tracefs *tracefs, const char *system, const char *pattern,
                        struct listing *names)
{
    struct listing events;
    host_list(tracefs->host, &events, "%s/events/%s", tracefs->path, system);
    vec_for_each (event, &events.names)
        if (fnmatch(pattern, *event, 0) == 0 &&
            host_exists(tracefs->host, "%s/events/%s/%s/id", tracefs->path, system, *event))
            vec_push(&names->names, arena_printf(&names->arena, "%s:%s", system, *event));
    listing_free(&events);
}

void tracefs_list(const struct tracefs *tracefs, const char *systems, const char *events,
                  struct listing *names)
{
    *names = (struct listing){0};
    struct listing all;
    host_list(tracefs->host, &all, "%s/events", tracefs->path);
    vec_for_each (system, &all.names)
        if (fnmatch(systems, *system, 0) == 0)
            list_system(tracefs, *system, events, names);
    listing_free(&all);
}

static char *read_event_file(const struct tracefs *tracefs, const char *name, const char *file)
{
    const char *colon = strchr(name, ':');
    if (!colon) {
        errno = ENOENT;
        return NULL;
    }
    return host_read(tracefs->host, "%s/events/%.*s/%s/%s", tracefs->path, (int)(colon - name),
                     name, colon + 1, file);
}

int64_t tracefs_id(const struct tracefs *tracefs, const char *name)
{
    char *text = read_event_file(tracefs, name, "id");
    int64_t id = text ? strtoll(text, NULL, 10) : -1;
    free(text);
    return id;
}

char *tracefs_format(const struct tracefs *tracefs, const char *name)
{
    return read_event_file(tracefs, name, "format");
}

char *tracefs_name_of(const struct tracefs *tracefs, uint64_t id)
{
    struct listing all;
    tracefs_list(tracefs, "*", "*", &all);
    char *found = NULL;
    for (size_t i = 0; !found && i < all.names.count; i++)
        if (tracefs_id(tracefs, all.names.items[i]) == (int64_t)id)
            found = xstrdup(all.names.items[i]);
    listing_free(&all);
    return found;
}
