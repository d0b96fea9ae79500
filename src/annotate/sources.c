#include "annotate/sources.h"

#include "base/io.h"
#include "base/text.h"

#include <sys/stat.h>

/* Debug information can name any file, and no source is larger. */
#define SIZE_LIMIT (64 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void split_lines(struct source_file *file)
{
    char *rest = (char *)file->content.items;
    if (starts_with(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    for (char *tab = rest; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    while (rest) {
        char *line = strsep(&rest, "\n");
        vec_push(&file->lines, *trim(line) ? line : "");
    }
}

static bool read_from(struct source_file *file, const char *path)
{
    struct stat status;
    int fd = open_regular_file(path);
    /* Files of procfs claim to be empty, and reading one may never end. */
    file->is_found = fd >= 0 && fstat(fd, &status) == 0 && status.st_size > 0 &&
                     (size_t)status.st_size <= SIZE_LIMIT && read_to_end(fd, &file->content);
    close_fd(&fd);
    if (file->is_found || !file->path)
        file->path = path;
    if (file->is_found) {
        file->modified = status.st_mtim;
        split_lines(file);
    }
    return file->is_found;
}

static void find(struct sources *sources, struct source_file *file)
{
    const struct source_path_options *options = &sources->options;
    const char *path = file->name;
    /* Some names start with the folder already, and it may be relative too. */
    if (*path != '/' && sources->build_folder &&
        !(starts_with(path, sources->build_folder) && path[strlen(sources->build_folder)] == '/'))
        path = arena_printf(&sources->arena, "%s/%s", sources->build_folder, path);
    const char *rest = path + (*path == '/');
    for (int i = 0; i < options->strip && strchr(rest, '/'); i++)
        rest = strchr(rest, '/') + 1;
    if (options->prefix || options->strip)
        read_from(file, arena_printf(&sources->arena, "%s/%s", options->prefix ?: ".", rest));
    else if (!read_from(file, path) && path != file->name)
        read_from(file, file->name);
}

static const struct source_file *file_named(struct sources *sources, const char *name)
{
    vec_for_each (file, &sources->files)
        if (text_equal(file->name, name))
            return file;
    struct source_file *file = vec_extend(&sources->files, 1);
    file->name = name;
    find(sources, file);
    return file;
}

const char *sources_indented_line(struct sources *sources, const char *name, uint32_t line)
{
    const struct source_file *file = file_named(sources, name);
    return line && line <= file->lines.count ? file->lines.items[line - 1] : "";
}

const char *sources_line(struct sources *sources, const char *name, uint32_t line)
{
    const char *text = sources_indented_line(sources, name, line);
    return text + strspn(text, " \f\r\v");
}

void sources_free(struct sources *sources)
{
    vec_for_each (file, &sources->files) {
        vec_free(&file->content);
        vec_free(&file->lines);
    }
    vec_free(&sources->files);
    arena_free(&sources->arena);
}
