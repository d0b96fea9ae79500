#include "annotate/code.h"

#include "dwarf/source.h"

/* A symbol that claims to be larger than this is damaged. */
#define SIZE_LIMIT (16 * MIB)

static const char *why_absent(const struct binary *binary)
{
    if (binary->is_several_builds)
        return "the recordings are of different builds. Annotate one at a time";
    if (binary->key.kind == BINARY_KERNEL)
        return "the kernel's code is read from its debug build. Give that with --vmlinux";
    if (binary->key.kind != BINARY_FILE && binary->key.kind != BINARY_VDSO)
        return "the input holds no copy of this code, and there is no file to read it from";
    if (binary->problem == BINARY_CHANGED)
        return "the binary has changed since the recording. Record again, or give the old build "
               "with --symfs FOLDER";
    if (binary->lacks_offsets && binary->file)
        return "the binary on this machine has no such function there, so it is another build or "
               "has lost its symbols. Give the recorded one with --symfs FOLDER";
    return binary->file ? "the binary has lost its symbols. Install its debug file"
                        : "the binary is not on this machine. --symfs FOLDER reads a copy";
}

bool code_read(struct machine_code *code, const struct binary *binary,
               const struct function_extent *extent, struct error *error)
{
    if (!extent->file)
        return fail(error, "%s", why_absent(binary));
    size_t file_size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(extent->file->elf, &file_size);
    vec_for_each (segment, &extent->file->segments) {
        uint64_t skip = extent->start - segment->address;
        if (!image || skip >= segment->size || segment->offset > file_size ||
            segment->size > file_size - segment->offset)
            continue;
        uint64_t size = MIN(extent->end - extent->start, segment->size - skip);
        code->machine = extent->file->header.e_machine;
        code->address = extent->start;
        code->bytes = (struct bytes){image + segment->offset + skip, size};
        return size <= SIZE_LIMIT || fail(error, "the function is larger than 16 MB");
    }
    return fail(error, "the file holds only debug information, or is cut short");
}

const char *code_build_folder(struct binary *binary, const struct function_extent *extent,
                              struct arena *arena)
{
    const struct elf_file *file =
        elf_has_debug_section(extent->file, "info") ? extent->file : binary->debug_file;
    struct source_index *index = file ? source_index_open(file, binary->shared_debug_file) : NULL;
    const char *folder = index ? source_index_build_folder(index, extent->start) : NULL;
    folder = folder ? arena_strdup(arena, folder) : NULL;
    source_index_close(index);
    return folder;
}
