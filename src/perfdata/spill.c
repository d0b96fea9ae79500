#include "perfdata/spill.h"

#include "base/io.h"

#include <fcntl.h>
#include <sys/mman.h>

#define BLOCK_SIZE (4 * MIB)
#define BLOCKS_IN_MEMORY 16

struct shelf_block {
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

static void free_block(struct shelf *shelf, struct shelf_block *block)
{
    if (block->in_file)
        munmap(block->bytes, BLOCK_SIZE);
    else
        free(block->bytes);
    free(block);
    shelf->block_count--;
}

static void start_block(struct shelf *shelf)
{
    struct shelf_block *full = shelf->current;
    if (full && !full->live_records) {
        full->used = 0;
        return;
    }
    if (full && full->in_file)
        madvise(full->bytes, BLOCK_SIZE, MADV_DONTNEED);

    struct shelf_block *block = xcalloc(1, sizeof *block);
    block->bytes = shelf->block_count++ >= BLOCKS_IN_MEMORY ? map_temporary_block() : NULL;
    block->in_file = block->bytes;
    if (!block->in_file)
        block->bytes = xmalloc(BLOCK_SIZE);
    shelf->current = block;
}

void shelf_keep(struct shelf *shelf, struct held_record *record)
{
    size_t size = record->header->size;
    if (!shelf->current || shelf->current->used + size > BLOCK_SIZE)
        start_block(shelf);
    struct shelf_block *block = shelf->current;
    record->header = memcpy(block->bytes + block->used, record->header, size);
    record->owner = block;
    block->used += ALIGN_UP(size, 8);
    block->live_records++;
}

void shelf_drop(struct shelf *shelf, const struct held_record *record)
{
    struct shelf_block *block = record->owner;
    if (block && !--block->live_records && block != shelf->current)
        free_block(shelf, block);
}

void shelf_free(struct shelf *shelf)
{
    if (shelf->current)
        free_block(shelf, shelf->current);
    shelf->current = NULL;
}
