#include "cli/page_name.h"

#include "base/io.h"

#include <stdio.h>
#include <sys/stat.h>

/* The title, a command line of up to 64 KB, comes before the mark. */
#define HEAD_LIMIT (512 * KIB)

static bool may_replace(const char *path)
{
    static const char mark[] = " - uncork</title>\n";
    static const char policy[] = "content=\"default-src 'none'; script-src 'unsafe-inline';";
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    char *head = xmalloc(HEAD_LIMIT);
    size_t size = pread_most(fd, head, HEAD_LIMIT, 0);
    const char *found = memmem(head, size, mark, strlen(mark));
    bool is_ours = found && memmem(head, (size_t)(found - head), policy, strlen(policy));
    bool is_empty = fstat(fd, &status) == 0 && !status.st_size;
    free(head);
    close_fd(&fd);
    return is_ours || is_empty;
}

struct page_name default_page_name(void)
{
    struct page_name name = {.text = DEFAULT_PAGE};
    for (unsigned number = 2; !may_replace(name.text); number++)
        snprintf(name.text, sizeof name.text, "profile-%u.html", number);
    return name;
}
