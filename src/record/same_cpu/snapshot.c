#include "record/same_cpu/snapshot.h"

void snapshot_add_part(struct snapshot *snapshot, uint64_t address, size_t size)
{
    size_t rank = vec_rank(&snapshot->parts, address, address);
    vec_extend(&snapshot->parts, 1);
    struct snapshot_part *part = &snapshot->parts.items[rank];
    memmove(part + 1, part, (snapshot->parts.count - 1 - rank) * sizeof *part);
    *part = (struct snapshot_part){
        .address = address, .offset = snapshot->bytes.count - size, .size = size};
}

static struct memory_span find_part(void *context, uint64_t address, size_t size)
{
    const struct snapshot *snapshot = context;
    size_t rank = vec_rank(&snapshot->parts, address, address);
    if (!rank)
        return (struct memory_span){0};
    const struct snapshot_part *part = &snapshot->parts.items[rank - 1];
    struct memory_span span = {.address = part->address,
                               .bytes = {snapshot->bytes.items + part->offset, part->size}};
    return span_holds(span, address, size) ? span : (struct memory_span){0};
}

struct memory snapshot_memory(struct snapshot *snapshot)
{
    return (struct memory){.find = find_part, .context = snapshot};
}

void snapshot_clear(struct snapshot *snapshot)
{
    snapshot->parts.count = snapshot->bytes.count = snapshot->findings.count = 0;
}

void snapshot_free(struct snapshot *snapshot)
{
    vec_free(&snapshot->parts);
    vec_free(&snapshot->bytes);
    vec_free(&snapshot->findings);
}
