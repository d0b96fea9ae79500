#include "symbols/jit.h"

#include "base/io.h"
#include "base/text.h"

void jit_load_perf_map(const char *path, struct symbol_table *table)
{
    int fd = open_regular_file(path);
    byte_vec text = {0};
    char *rest = fd >= 0 && read_to_end(fd, &text) ? (char *)text.items : NULL;
    close_fd(&fd);

    /* START SIZE NAME, in hexadecimal. Memory is reused, so a later line beats an earlier one. */
    for (char *line; rest && (line = next_item(&rest, "\n"));) {
        uint64_t start = strtoull(line, &line, 16);
        uint64_t size = strtoull(line, &line, 16);
        if (size && *line == ' ')
            vec_push(&table->symbols,
                     (struct symbol){start, start + size, arena_strdup(&table->arena, trim(line)),
                                     .merit = (uint32_t)table->symbols.count});
    }
    vec_free(&text);
    symbol_table_seal(table);
}
