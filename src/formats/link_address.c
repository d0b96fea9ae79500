#include "formats/link_address.h"

#include "binaries/search.h"

/* The kernel and the loader put nothing this low, unless its linker asked for that. */
#define LOWEST_CHOSEN_ADDRESS BIT(30)

/* An export is no reason to download a binary. */
static const struct elf_file *file_at_hand(struct binaries *binaries, struct binary *binary)
{
    const struct notes *downloads = binaries->sources.downloads;
    binaries->sources.downloads = NULL;
    const struct elf_file *file = binary_file(binaries, binary);
    binaries->sources.downloads = downloads;
    return file;
}

bool find_link_address(struct binaries *binaries, const struct frame *frame, uint64_t *address)
{
    struct binary *binary = frame->binary;
    *address = frame->offset;
    if (!binary || binary->key.kind != BINARY_FILE || binary->lacks_offsets)
        return true;
    const struct elf_file *file = file_at_hand(binaries, binary);
    if (file)
        elf_file_address(file, frame->offset, address);
    else if (frame->address < LOWEST_CHOSEN_ADDRESS)
        *address = frame->address - frame->is_after_call;
    else
        return false;
    return true;
}
