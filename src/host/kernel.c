#include "host/kernel.h"

#include "base/io.h"
#include "base/text.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

/* The symbols that start the kernel's code are near the top of a list that is slow to read. */
#define KALLSYMS_HEAD_LIMIT (256 * KIB)

static struct build_id read_build_id(int fd)
{
    byte_vec notes = {0};
    struct build_id id = {0};
    if (fd >= 0 && read_to_end(fd, &notes))
        id = build_id_in_notes((struct bytes){notes.items, notes.count});
    close_fd(&fd);
    vec_free(&notes);
    return id;
}

struct build_id kernel_build_id(const struct host *host)
{
    return read_build_id(host_open(host, O_RDONLY, "/sys/kernel/notes"));
}

static int compare_by_start(const void *left, const void *right)
{
    return COMPARE(((const struct kernel_module *)left)->start,
                   ((const struct kernel_module *)right)->start);
}

/* From Linux 6.4 the address is that of a module's code, but the size includes its data, which
 * lies elsewhere. */
static void end_each_at_next(kernel_module_vec *modules)
{
    vec_sort(modules, compare_by_start);
    for (size_t i = 1; i < modules->count; i++) {
        struct kernel_module *below = &modules->items[i - 1];
        below->size = MIN(below->size, modules->items[i].start - below->start);
    }
}

void kernel_modules(const struct host *host, kernel_module_vec *modules, struct arena *arena)
{
    char *text = host_read(host, "/proc/modules");
    for (char *rest = text, *line; rest && (line = next_item(&rest, "\n"));) {
        /* NAME SIZE USERS DEPENDENCIES STATE ADDRESS */
        const char *fields[6];
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = next_item(&line, " ") ?: "";
        struct kernel_module module = {.name = arena_printf(arena, "[%s]", fields[0])};
        if (!parse_u64(fields[1], &module.size) || !parse_u64(fields[5], &module.start) ||
            !module.start)
            continue;
        module.build_id = read_build_id(
            host_open(host, O_RDONLY, "/sys/module/%s/notes/.note.gnu.build-id", fields[0]));
        vec_push(modules, module);
    }
    end_each_at_next(modules);
    free(text);
}

bool kallsyms_next(char **text, struct kallsyms_line *line)
{
    while (**text) {
        char *start = *text;
        char *end = strchrnul(start, '\n');
        *text = end + (*end != 0);
        *end = 0;

        char *type = take_hex(start, &line->address);
        if (type == start || end - type < 4 || type[0] != ' ' || type[2] != ' ')
            continue;
        char *name_end = type + 3 + strcspn(type + 3, " \t\r");
        line->type = type[1];
        line->name = type + 3;
        line->name_size = (size_t)(name_end - line->name) + 1;
        *name_end = 0;
        return true;
    }
    return false;
}

uint64_t kernel_text_start(const struct host *host, const char **symbol)
{
    int fd = host_open(host, O_RDONLY, "/proc/kallsyms");
    char *head = xcalloc(KALLSYMS_HEAD_LIMIT + 1, 1);
    ssize_t got = fd >= 0;
    for (size_t size = 0; got > 0 && !strstr(head, " _text\n"); size += (size_t)got)
        got = read_some(fd, head + size, MIN(KALLSYMS_HEAD_LIMIT - size, 16 * KIB));
    close_fd(&fd);

    uint64_t address = 0;
    *symbol = strstr(head, " _text\n") ? "_text" : "_stext";
    struct kallsyms_line line;
    for (char *rest = head; !address && kallsyms_next(&rest, &line);)
        if (text_equal(line.name, *symbol))
            address = line.address;
    free(head);
    return address;
}

struct bytes own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes it as a number */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return (struct bytes){0};
    return (struct bytes){(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
}
