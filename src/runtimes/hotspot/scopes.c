#include "runtimes/hotspot/scopes.h"

#define INLINING_LIMIT 256
/* The lines of callers are remembered, since the same few come in sample after sample. */
#define KNOWN_LINE_LIMIT 4096

struct pc_desc {
    int64_t offset; /* in the code */
    uint32_t scope; /* 0 for none */
};

static size_t count_descs(const struct jvm *jvm, const struct blob *nmethod)
{
    return nmethod->pc_descs.count / jvm->layout.sizes[TYPE_PC_DESC];
}

static struct pc_desc desc_at(const struct jvm *jvm, const struct blob *nmethod, size_t index)
{
    size_t size = jvm->layout.sizes[TYPE_PC_DESC];
    struct bytes desc = {nmethod->pc_descs.items + index * size, size};
    return (struct pc_desc){.offset = (int32_t)jvm_field(jvm, desc, PC_DESC_OFFSET),
                            .scope = (uint32_t)jvm_field(jvm, desc, PC_DESC_SCOPE)};
}

/* The first at or after an address; a zeroed one if there is none. */
static struct pc_desc find_desc(const struct jvm *jvm, const struct blob *nmethod, uint64_t pc)
{
    size_t low = 0;
    size_t count = count_descs(jvm, nmethod);
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (desc_at(jvm, nmethod, middle).offset < (int64_t)(pc - nmethod->code_start))
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? desc_at(jvm, nmethod, low) : (struct pc_desc){0};
}

bool scopes_describe(const struct jvm *jvm, const struct blob *nmethod, uint64_t pc)
{
    struct pc_desc desc = find_desc(jvm, nmethod, pc);
    return desc.scope && nmethod->code_start + (uint64_t)desc.offset == pc;
}

bool scopes_precede(const struct jvm *jvm, const struct blob *nmethod, uint64_t pc)
{
    struct pc_desc first = find_desc(jvm, nmethod, nmethod->code_start);
    return first.scope && nmethod->code_start + (uint64_t)first.offset < pc;
}

/* They count from 1. */
static uint64_t metadata_at(const struct blob *nmethod, uint32_t index)
{
    struct cursor metadata = cursor_over(nmethod->metadata.items, nmethod->metadata.count);
    cursor_take_array(&metadata, (uint64_t)index - 1, sizeof(uint64_t));
    return cursor_u64(&metadata);
}

/* Returns how many lines it has put, or 0. */
static size_t decode_scopes(struct methods *methods, const struct jvm *jvm,
                            const struct blob *nmethod, uint32_t scope, uint64_t *lines)
{
    for (size_t count = 0; count < INLINING_LIMIT;) {
        struct cursor cursor = cursor_over(nmethod->scopes.items, nmethod->scopes.count);
        cursor_take(&cursor, scope);
        scope = jvm_take_number(jvm, &cursor);
        uint64_t address = metadata_at(nmethod, jvm_take_number(jvm, &cursor));
        /* This counts from 1 too, and 0 is the method's entry. */
        uint32_t index = jvm_take_number(jvm, &cursor);
        const struct method *method = cursor.failed ? NULL : methods_get(methods, jvm, address);
        if (!method)
            return 0;
        lines[count++] = method_line(method, index - (index > 0));
        if (!scope)
            return count;
    }
    return 0;
}

static size_t find_lines(struct methods *methods, const struct jvm *jvm, const struct blob *nmethod,
                         uint64_t pc, uint64_t *lines)
{
    uint32_t scope = find_desc(jvm, nmethod, pc).scope;
    if (scope)
        return decode_scopes(methods, jvm, nmethod, scope, lines);
    const struct method *method = methods_get(methods, jvm, nmethod->identity.method);
    if (method)
        *lines = method_without_line(method);
    return method != NULL;
}

bool scopes_add_lines(struct methods *methods, const struct jvm *jvm, struct blob *nmethod,
                      uint64_t pc, const struct generated_frame *frame)
{
    /* A PcDesc has the address that follows the instructions which it describes. */
    uint64_t end = pc + !frame->is_in_call;
    uint64_t known = map_get(&nmethod->known_places, end).number;
    uint64_t decoded[INLINING_LIMIT];
    const uint64_t *lines = known ? nmethod->known_lines.items + (known >> 32) : decoded;
    size_t count = known ? (uint32_t)known : find_lines(methods, jvm, nmethod, end, decoded);
    for (size_t i = 0; i < count; i++)
        generated_frame_add(frame, lines[i]);
    if (count && !known && frame->is_in_call && nmethod->known_lines.count < KNOWN_LINE_LIMIT) {
        map_put_number(&nmethod->known_places, end,
                       key_pair((uint32_t)nmethod->known_lines.count, (uint32_t)count));
        vec_append(&nmethod->known_lines, lines, count);
    }
    return count;
}
