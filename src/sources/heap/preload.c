#include "sources/heap/preload.h"

#include "base/io.h"
#include "base/text.h"
#include "elf/file.h"
#include "sources/heap/shim/protocol.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const uint8_t shim_image[] = {
#include "sources/heap/shim/heap_shim.inc"
};

/* As execvp() would. The caller frees it. */
static char *find_program(const char *name)
{
    char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
    char *path = NULL;
    struct stat status;
    for (char *rest = folders, *folder; !strchr(name, '/') && (folder = strsep(&rest, ":"));) {
        path = xasprintf("%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            break;
        free(path);
        path = NULL;
    }
    free(folders);
    return path ?: xstrdup(name);
}

static bool changes_ids(const char *path)
{
    struct stat status;
    struct statvfs mount;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && statvfs(path, &mount) == 0 &&
           !(mount.f_flag & ST_NOSUID) &&
           ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
            (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

/* The loader itself can be run too. Unlike a static program, it has versions of its symbols. */
static bool is_static(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return false;
    return !elf_file_section(file, ".gnu.version_d").handle;
}

static bool check_binary(const struct elf_file *file, const char *name, struct error *error)
{
    if (is_static(file) && elf_file_section(file, ".go.buildinfo").handle) {
        error_set(error, 0, "%s is a Go program, and --heap cannot see Go's own heap", name);
        error_add_remedy(error, "use Go's runtime/pprof");
    } else if (is_static(file)) {
        error_set(error, 0, "%s is linked statically, so --heap cannot see its allocations", name);
        error_add_remedy(error, "link it dynamically");
    } else if (file->header.e_ident[EI_CLASS] != ELFCLASS64) {
        error_set(error, 0, "%s is a 32-bit program, and --heap is only for 64-bit ones", name);
    } else {
        return true;
    }
    return false;
}

static bool check_program(const char *name, struct error *error)
{
    char *path = find_program(name);
    int fd = open_regular_file(path);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd);
    bool ok = !file || check_binary(file, name, error);
    if (ok && (file || fd < 0) && changes_ids(path)) {
        error_set(error, 0, "%s is set-user-id or set-group-id, so --heap cannot be loaded into it",
                  name);
        error_add_remedy(error, "profile a copy without that bit");
        ok = false;
    }
    elf_file_close(file);
    close_fd(&fd);
    free(path);
    return ok;
}

/* The user's own come after the shim, for they may be allocators. The shim of an uncork that
 * profiles this one is left out. */
static const char *other_preloads(void)
{
    const char *list = getenv("LD_PRELOAD") ?: "";
    return getenv(HEAP_CHANNEL_VARIABLE) && starts_with(list, "/proc/") ? strchrnul(list, ':')
                                                                        : list;
}

bool preload_open(struct preload *preload, const char *program, int channel, struct error *error)
{
    if (!check_program(program, error))
        return false;
    int shim = memfd_create(HEAP_SHIM_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (shim < 0 || !write_all(shim, shim_image, sizeof shim_image) ||
        fcntl(shim, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0) {
        close_fd(&shim);
        return fail_errno(error, "cannot make the library that --heap preloads");
    }
    /* Unlike inherited descriptors, paths still work after a program has closed all its files. */
    const char *others = other_preloads();
    *preload = (struct preload){
        .shim = shim,
        .variables = {
            xasprintf("LD_PRELOAD=/proc/%d/fd/%d%s%s", getpid(), shim, *others ? ":" : "", others),
            xasprintf(HEAP_CHANNEL_VARIABLE "=" HEAP_NOTHING_FORBIDDEN "/proc/%d/fd/%d", getpid(),
                      channel)}};
    return true;
}

void preload_close(struct preload *preload)
{
    if (*preload->variables)
        close(preload->shim);
    for (char **variable = preload->variables; *variable; variable++)
        free(*variable);
    *preload = (struct preload){0};
}
