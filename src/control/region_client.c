#include "control/region_client.h"

#include "base/text.h"
#include "host/maps.h"

#include <sys/stat.h>
#include <unistd.h>

struct search {
    uint32_t pid_namespace;
    uint64_t channel_inode;
};

static bool maps_channel(pid_t pid, uint64_t inode)
{
    char *maps = host_read(&(struct host){0}, "/proc/%d/maps", pid);
    struct mmap_record mapping = {0};
    bool is_found = false;
    for (char *rest = maps; !is_found && maps_next(&rest, &mapping);)
        is_found = mapping.file.inode == inode && starts_with(mapping.path, "/memfd:");
    free(maps);
    return is_found;
}

static bool fits(void *context, pid_t pid)
{
    const struct search *search = context;
    return search->pid_namespace ? (uint32_t)namespace_of(pid, "pid") == search->pid_namespace
                                 : maps_channel(pid, search->channel_inode);
}

struct thread_id identify_client(struct slot_claim claim, int memory)
{
    struct stat channel = {0};
    fstat(memory, &channel);
    struct search search = {.pid_namespace = claim.pid_namespace, .channel_inode = channel.st_ino};
    bool is_here = claim.pid_namespace ? fits(&search, 0)
                                       : claim.id.pid != getpid() && fits(&search, claim.id.pid);
    struct thread_id found = is_here ? claim.id : find_thread_by_inner_id(claim.id, fits, &search);
    return found.tid ? found : claim.id;
}
