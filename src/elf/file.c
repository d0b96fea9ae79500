#include "elf/file.h"

#include "base/io.h"
#include "base/text.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define CALL_SIZE_LIMIT 8
#define HEAD_SIZE (4 * KIB)
/* A recording can name any file, and a table in it can be as large as the file. */
#define FILE_SIZE_LIMIT (32768 * (uint64_t)MIB)

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static void need_libelf(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
}

static void look_for_build_id(struct elf_file *file, const Elf_Data *notes)
{
    if (notes && notes->d_buf && !file->build_id.size)
        file->build_id = build_id_in_notes((struct bytes){notes->d_buf, notes->d_size});
}

static void read_segments(struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            vec_push(&file->segments,
                     (struct elf_segment){.offset = segment.p_offset,
                                          .size = segment.p_filesz,
                                          .address = segment.p_vaddr,
                                          .is_writable = segment.p_flags & PF_W,
                                          .is_executable = segment.p_flags & PF_X});
        else if (segment.p_type == PT_GNU_EH_FRAME)
            file->frame_index_address = segment.p_vaddr;
        else if (segment.p_type == PT_NOTE && !elf_nextscn(file->elf, NULL))
            look_for_build_id(file, elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
                                                         segment.p_filesz, ELF_T_NHDR));
    }
}

static struct elf_file *wrap(Elf *elf, void *image, size_t mapped_size)
{
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->elf = elf;
    file->image = image;
    file->mapped_size = mapped_size;
    if (!elf || !gelf_getehdr(elf, &file->header)) {
        elf_file_close(file);
        return NULL;
    }
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (section.header.sh_type == SHT_NOTE)
            look_for_build_id(file, elf_getdata(section.handle, NULL));
    read_segments(file);
    return file;
}

struct elf_file *elf_file_open(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || (uint64_t)status.st_size > FILE_SIZE_LIMIT)
        return NULL;
    need_libelf();
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF)
        elf_cntl(elf, ELF_C_FDREAD);
    return wrap(elf, NULL, 0);
}

struct elf_file *elf_file_adopt(void *image, size_t size)
{
    need_libelf();
    return wrap(elf_memory(image, size), image, 0);
}

/* libelf may write to an image in memory. */
struct elf_file *elf_file_open_at(int fd, uint64_t offset)
{
    struct stat status;
    if (!offset)
        return elf_file_open(fd);
    if (fstat(fd, &status) < 0 || offset >= (uint64_t)status.st_size)
        return NULL;
    size_t size = MIN((uint64_t)status.st_size - offset, FILE_SIZE_LIMIT);
    void *image =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, (off_t)offset);
    need_libelf();
    return image == MAP_FAILED ? NULL : wrap(elf_memory(image, size), image, size);
}

struct elf_file *elf_file_open_head(int fd, uint64_t offset)
{
    uint8_t head[HEAD_SIZE];
    size_t size = pread_most(fd, head, sizeof head, offset);
    if (size <= SELFMAG || memcmp(head, ELFMAG, SELFMAG) != 0)
        return NULL;
    struct elf_file *file = elf_file_adopt(xmemdup(head, size), size);
    if (file && file->segments.count)
        return file;
    /* BOLT and patchelf move the table of segments far into the file. */
    elf_file_close(file);
    return elf_file_open_at(fd, offset);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->mapped_size)
        munmap(file->image, file->mapped_size);
    else
        free(file->image);
    vec_free(&file->segments);
    free(file);
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    vec_for_each (segment, &file->segments) {
        if (offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address)
{
    size_t size = 0;
    const uint8_t *content = (const uint8_t *)elf_rawfile(file->elf, &size);
    vec_for_each (segment, &file->segments) {
        uint64_t at = address - segment->address;
        if (content && at < segment->size && segment->offset < size && at < size - segment->offset)
            return (struct bytes){content + segment->offset + at,
                                  MIN(segment->size, size - segment->offset) - at};
    }
    return (struct bytes){0};
}

bool elf_file_call_before(const struct elf_file *file, const struct arch *arch, uint64_t address,
                          uint64_t *target)
{
    size_t size = CALL_SIZE_LIMIT;
    while (size && elf_file_bytes(file, address - size).size < size)
        size--;
    int64_t distance = 0;
    bool found = arch->ends_with_call(
        (struct bytes){elf_file_bytes(file, address - size).data, size}, &distance);
    *target = distance ? address + (uint64_t)distance : 0;
    return found;
}

bool elf_file_next_section(const struct elf_file *file, struct section *section)
{
    size_t names = 0;
    elf_getshdrstrndx(file->elf, &names);
    while ((section->handle = elf_nextscn(file->elf, section->handle))) {
        if (gelf_getshdr(section->handle, &section->header) &&
            section->header.sh_type != SHT_NOBITS) {
            section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
            return true;
        }
    }
    return false;
}

struct section elf_file_section(const struct elf_file *file, const char *name)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (text_equal(section.name, name))
            return section;
    return (struct section){0};
}

struct bytes section_bytes(const struct section *section)
{
    Elf_Data *data = section->handle ? elf_rawdata(section->handle, NULL) : NULL;
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}
