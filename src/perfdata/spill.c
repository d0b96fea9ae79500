#include "perfdata/spill.h"

#include "base/io.h"

#include <fcntl.h>
#include <sys/mman.h>

#define BLOCK_SIZE (4 * MIB)
#define BLOCKS_IN_MEMORY 16

struct spill_block {
    uint8_t *bytes;
    size_t used, live_records;
    bool in_file;
};

static uint8_t *map_temporary_block(void)
{
    int fd = open_temporary_file();
    void *bytes = fd >= 0 && posix_fallocate(fd, 0, BLOCK_SIZE) == 0
                      ? mmap(NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                      : MAP_FAILED;
    close_fd(&fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static void free_block(struct spill *spill, struct spill_block *block)
{
    if (block->in_file)
        munmap(block->bytes, BLOCK_SIZE);
    else
        free(block->bytes);
    free(block);
    spill->block_count--;
}

static void start_block(struct spill *spill)
{
    struct spill_block *full = spill->current;
    if (full && !full->live_records) {
        full->used = 0;
        return;
    }
    if (full && full->in_file)
        madvise(full->bytes, BLOCK_SIZE, MADV_DONTNEED);

    struct spill_block *block = xcalloc(1, sizeof *block);
    block->bytes = spill->block_count++ >= BLOCKS_IN_MEMORY ? map_temporary_block() : NULL;
    block->in_file = block->bytes;
    if (!block->in_file)
        block->bytes = xmalloc(BLOCK_SIZE);
    spill->current = block;
}

void spill_keep(struct spill *spill, struct held_record *record)
{
    size_t size = record->header->size;
    if (!spill->current || spill->current->used + size > BLOCK_SIZE)
        start_block(spill);
    struct spill_block *block = spill->current;
    record->header = memcpy(block->bytes + block->used, record->header, size);
    record->owner = block;
    block->used += ALIGN_UP(size, 8);
    block->live_records++;
}

void spill_drop(struct spill *spill, const struct held_record *record)
{
    struct spill_block *block = record->owner;
    if (block && !--block->live_records && block != spill->current)
        free_block(spill, block);
}

void spill_free(struct spill *spill)
{
    if (spill->current)
        free_block(spill, spill->current);
    spill->current = NULL;
}
