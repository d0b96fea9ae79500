#include "host/kernel_types.h"

#include "base/io.h"
#include "base/text.h"

#include <fcntl.h>
#include <linux/btf.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* These are newer than the headers of some systems. */
enum { KIND_DECL_TAG = 17, KIND_ENUM64 = 19 };

/* What follows a type of each kind. */
static const struct {
    uint8_t once, for_each_item;
} tail_sizes[] = {
    [BTF_KIND_INT] = {sizeof(uint32_t)},
    [BTF_KIND_ARRAY] = {sizeof(struct btf_array)},
    [BTF_KIND_STRUCT] = {0, sizeof(struct btf_member)},
    [BTF_KIND_UNION] = {0, sizeof(struct btf_member)},
    [BTF_KIND_ENUM] = {0, sizeof(struct btf_enum)},
    [BTF_KIND_FUNC_PROTO] = {0, sizeof(struct btf_param)},
    [BTF_KIND_VAR] = {sizeof(struct btf_var)},
    [BTF_KIND_DATASEC] = {0, sizeof(struct btf_var_secinfo)},
    [KIND_DECL_TAG] = {sizeof(uint32_t)},
    [KIND_ENUM64] = {0, 3 * sizeof(uint32_t)},
};

static struct cursor part_of(struct cursor whole, uint64_t offset, uint64_t size)
{
    cursor_take(&whole, offset);
    struct bytes part = cursor_bytes(&whole, size);
    return cursor_over(part.data, part.size);
}

bool kernel_types_open(struct kernel_types *types)
{
    int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
    struct stat status;
    size_t size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    const struct btf_header *header =
        size < sizeof *header ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close_fd(&fd);
    if (header == MAP_FAILED)
        return false;
    struct cursor body =
        part_of(cursor_over(header, size), header->hdr_len, size - header->hdr_len);
    *types = (struct kernel_types){{(const uint8_t *)header, size},
                                   part_of(body, header->type_off, header->type_len),
                                   part_of(body, header->str_off, header->str_len)};
    return true;
}

static bool is_called(const struct kernel_types *types, uint32_t name_offset, const char *name)
{
    struct cursor strings = types->strings;
    cursor_take(&strings, name_offset);
    return text_equal(cursor_text(&strings), name);
}

/* Returns its id. A kind from the future ends the search, for its size is unknown. */
static uint32_t find(const struct kernel_types *types, uint32_t wanted_kind, const char *name,
                     struct cursor *tail)
{
    struct cursor rest = types->types;
    const struct btf_type *type;
    for (uint32_t id = 1; (type = cursor_take(&rest, sizeof *type)); id++) {
        uint32_t kind = BTF_INFO_KIND(type->info);
        if (kind >= COUNT_OF(tail_sizes))
            break;
        size_t size =
            tail_sizes[kind].once + tail_sizes[kind].for_each_item * BTF_INFO_VLEN(type->info);
        if (kind == wanted_kind && is_called(types, type->name_off, name)) {
            *tail = part_of(rest, 0, size);
            return id;
        }
        cursor_take(&rest, size);
    }
    return 0;
}

uint32_t kernel_types_function(const struct kernel_types *types, const char *name)
{
    return find(types, BTF_KIND_FUNC, name, &(struct cursor){0});
}

struct cursor kernel_types_members(const struct kernel_types *types, const char *name)
{
    struct cursor members = {0};
    find(types, BTF_KIND_STRUCT, name, &members);
    return members;
}

bool kernel_types_offset(const struct kernel_types *types, struct cursor members, const char *name,
                         int16_t *offset)
{
    for (const struct btf_member *member; (member = cursor_take(&members, sizeof *member));)
        if (is_called(types, member->name_off, name)) {
            *offset = (int16_t)(member->offset / 8);
            return member->offset / 8 <= INT16_MAX;
        }
    return false;
}

void kernel_types_close(struct kernel_types *types)
{
    munmap((void *)types->mapped.data, types->mapped.size);
}
