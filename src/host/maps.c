#include "host/maps.h"

#include <sys/mman.h>

static uint64_t take_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);
    *text += **text != 0;
    return number;
}

bool maps_next(char **text, struct mmap_record *mapping)
{
    /* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
    char *line = strsep(text, "\n");
    if (!line)
        return false;
    mapping->start = take_number(&line, 16);
    mapping->size = take_number(&line, 16) - mapping->start;
    if (strlen(line) < 5)
        return false;
    mapping->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                          (line[2] == 'x' ? PROT_EXEC : 0);
    mapping->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    line += 5;
    mapping->offset = take_number(&line, 16);
    mapping->file = (struct file_identity){.major = (uint32_t)take_number(&line, 16)};
    mapping->file.minor = (uint32_t)take_number(&line, 16);
    mapping->file.inode = take_number(&line, 10);
    line += strspn(line, " ");
    mapping->path = *line ? line : "//anon";
    return true;
}

mapping_vec maps_parse(char *text)
{
    mapping_vec maps = {0};
    for (struct mmap_record mapping = {0}; maps_next(&text, &mapping);)
        vec_push(&maps, mapping);
    return maps;
}
