#include "formats/excerpts.h"

#include "base/io.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define LINES_AROUND 2
#define LONGEST_LINE 2000
#define LARGEST_FILE (32 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

uint32_t excerpts_want(struct excerpts *excerpts, const char *path, uint32_t line)
{
    uint32_t file = intern_text_id(&excerpts->paths, path);
    for (int step = -LINES_AROUND; line && step <= LINES_AROUND; step++)
        map_put_number(&excerpts->wanted, key_pair(file, line + (uint32_t)step), true);
    return file;
}

/* A recording can name any path, and the page may be sent back to whoever made it. */
static bool is_source_name(const char *path)
{
    static const char *const endings[] = {
        ".c",   ".h",   ".cc",  ".cpp", ".cxx", ".c++", ".C",     ".hh", ".hpp", ".hxx",
        ".inc", ".inl", ".ipp", ".tcc", ".s",   ".S",   ".asm",   ".rs", ".go",  ".zig",
        ".d",   ".f",   ".f90", ".F90", ".m",   ".mm",  ".swift", ".cu", ".adb", ".ads",
        ".pas", ".nim", ".ml",  ".hs",  ".y",   ".l",   ".py"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(path, endings[i]))
            return true;
    /* The C++ library's headers have no ending. */
    return starts_with(path, "/usr/include/") && !strstr(path, "..");
}

static void put_line(struct json *json, uint32_t number, const char *line, size_t length)
{
    length -= length && line[length - 1] == '\r';
    bool is_cut = length > LONGEST_LINE;
    if (is_cut)
        for (length = LONGEST_LINE; length && (line[length] & 0xc0) == 0x80;)
            length--;
    char key[sizeof "4294967295"];
    snprintf(key, sizeof key, "%u", number);
    json_string_format(json, key, "%.*s%s", (int)length, line, is_cut ? "…" : "");
}

static void put_lines(struct json *json, const struct excerpts *excerpts, uint32_t file,
                      const char *text)
{
    text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (uint32_t line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        if (map_get(&excerpts->wanted, key_pair(file, line)).number)
            put_line(json, line, text, length);
        text += length + (text[length] != 0);
    }
}

/* Returns why it cannot be quoted, or else NULL. */
static const char *read_source(const char *path, int64_t recorded, byte_vec *text)
{
    if (!is_source_name(path))
        return "its name is not that of a source file";
    int fd = open_regular_file(path);
    if (fd < 0)
        return errno == ENOENT ? "the file was not found when this page was written"
                               : "the file could not be opened";
    struct stat status;
    const char *absence = fstat(fd, &status) != 0                 ? "the file could not be read"
                          : (size_t)status.st_size > LARGEST_FILE ? "the file is too large"
                          : status.st_mtime > recorded ? "the file has changed since the recording"
                          : !read_to_end(fd, text)     ? "the file could not be read"
                                                       : NULL;
    close_fd(&fd);
    return absence;
}

void put_excerpts(struct json *json, const struct excerpts *excerpts, bool with_text,
                  int64_t recorded)
{
    byte_vec text = {0};
    json_array(json, "files");
    for (uint32_t file = 0; file < excerpts->paths.values.count; file++) {
        const char *path = interned(&excerpts->paths, file);
        text.count = 0;
        const char *absence = with_text ? read_source(path, recorded, &text)
                                        : "this page was written with --no-source";
        json_object(json, NULL);
        json_string(json, "path", path);
        json_string(json, "absence", absence ?: "");
        json_object(json, "lines");
        if (!absence)
            put_lines(json, excerpts, file, (const char *)text.items);
        json_end(json);
        json_end(json);
    }
    json_end(json);
    vec_free(&text);
}

void excerpts_free(struct excerpts *excerpts)
{
    interner_free(&excerpts->paths);
    map_free(&excerpts->wanted);
}
