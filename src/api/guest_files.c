/* The library's calls that map files, and those of the libraries that it reads them with.
 *
 * A mapped file that shrinks raises SIGBUS. The command has a handler for that, but a guest may not
 * install one, so it maps a copy that nobody else can reach. */
#include "api/ledger.h"
#include "api/wrapping.h"
#include "base/io.h"
#include "base/shortage.h"

#include <errno.h>
#include <event-parse.h>
#include <libelf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

/* What the original has lost meanwhile reads as zeros, as it does in the command. */
static int fill(int copy, int original, off_t size)
{
    ssize_t moved = 1;
    for (off_t done = 0; copy >= 0 && moved > 0 && done < size;)
        moved = TEMP_FAILURE_RETRY(sendfile(copy, original, &done, (size_t)(size - done)));
    if (moved < 0 || ftruncate(copy, size) < 0)
        close_fd(&copy);
    return copy;
}

static int private_copy(int fd, off_t size)
{
    /* Past this limit, writing raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size > limit.rlim_cur) {
        errno = EFBIG;
        return -1;
    }
    int copy = fill(open_temporary_file(), fd, size);
    return copy >= 0 ? copy : fill(memfd_create("uncork", MFD_CLOEXEC), fd, size);
}

WRAPPED(mmap64);
WRAPPED(munmap);

static void release_mapping(const struct resource *mapping)
{
    __real_munmap(mapping->address, mapping->number);
}

void *__wrap_mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    bool needs_copy = fd >= 0 && flags & MAP_PRIVATE;
    int copy = needs_copy ? private_copy(fd, offset + (off_t)size) : -1;
    if (needs_copy && copy < 0)
        return MAP_FAILED;
    void *mapped = __real_mmap64(address, size, access, flags, needs_copy ? copy : fd, offset);
    close_fd(&copy);
    if (mapped != MAP_FAILED)
        ledger_add(
            (struct resource){.address = mapped, .number = size, .release = release_mapping});
    return mapped;
}

int __wrap_munmap(void *address, size_t size)
{
    ledger_forget(address);
    return __real_munmap(address, size);
}

WRAPPED(elf_begin);
WRAPPED(elf_memory);
WRAPPED(elf_end);

static void release_elf(const struct resource *elf)
{
    __real_elf_end(elf->address);
}

Elf *__wrap_elf_begin(int fd, Elf_Cmd command, Elf *archive)
{
    struct stat status;
    int copy = fstat(fd, &status) == 0 ? private_copy(fd, status.st_size) : -1;
    if (copy < 0) {
        errno = ENOMEM;
        shortage_watch(copy);
        return NULL;
    }
    errno = 0;
    Elf *elf = __real_elf_begin(copy, command, archive);
    /* If it could not map the copy, it reads it now. */
    if (elf && elf_cntl(elf, ELF_C_FDREAD) < 0) {
        __real_elf_end(elf);
        elf = NULL;
    }
    close_fd(&copy);
    return ledger_hold(elf, release_elf);
}

Elf *__wrap_elf_memory(char *image, size_t size)
{
    errno = 0;
    return ledger_hold(__real_elf_memory(image, size), release_elf);
}

int __wrap_elf_end(Elf *elf)
{
    ledger_forget(elf);
    return __real_elf_end(elf);
}

WRAPPED(ZSTD_createDCtx);
WRAPPED(ZSTD_decompressStream);
WRAPPED(ZSTD_freeDCtx);

static void release_zstd(const struct resource *zstd)
{
    __real_ZSTD_freeDCtx(zstd->address);
}

ZSTD_DCtx *__wrap_ZSTD_createDCtx(void)
{
    return ledger_hold(__real_ZSTD_createDCtx(), release_zstd);
}

size_t __wrap_ZSTD_decompressStream(ZSTD_DStream *zstd, ZSTD_outBuffer *out, ZSTD_inBuffer *in)
{
    size_t result = __real_ZSTD_decompressStream(zstd, out, in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        out_of_memory();
    return result;
}

size_t __wrap_ZSTD_freeDCtx(ZSTD_DCtx *zstd)
{
    ledger_forget(zstd);
    return __real_ZSTD_freeDCtx(zstd);
}

WRAPPED(tep_alloc);
WRAPPED(tep_free);

static void release_formats(const struct resource *formats)
{
    __real_tep_free(formats->address);
}

struct tep_handle *__wrap_tep_alloc(void)
{
    return ledger_hold(__real_tep_alloc(), release_formats);
}

void __wrap_tep_free(struct tep_handle *formats)
{
    ledger_forget(formats);
    __real_tep_free(formats);
}
