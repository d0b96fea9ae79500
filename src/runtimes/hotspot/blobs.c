#include "runtimes/hotspot/blobs.h"

#include "base/clock.h"
#include "base/text.h"

#define SIZE_LIMIT (48 * MIB)
#define HEAP_LIMIT 8
#define FRAME_WORD_LIMIT (1 << 20)

/* A segment's byte in the map says how many to go back towards the first of its block. */
#define FREE_SEGMENT 0xff
#define MAP_WINDOW 1024
#define MAP_WINDOW_LIMIT 64

bool blobs_open(struct blobs *blobs, const struct jvm *jvm)
{
    uint64_t array = jvm_read(jvm, 0, CODE_CACHE_HEAPS);
    uint64_t count = jvm_read(jvm, array, ARRAY_LENGTH);
    uint64_t items = jvm_read(jvm, array, ARRAY_DATA);
    blobs->heaps.count = 0;
    for (size_t i = 0; i < MIN(count, HEAP_LIMIT); i++) {
        uint64_t heap = jvm_word(jvm, items + i * sizeof heap);
        uint64_t memory = heap + jvm_offset(jvm, HEAP_MEMORY);
        uint64_t map = heap + jvm_offset(jvm, HEAP_SEGMENT_MAP);
        vec_push(&blobs->heaps,
                 (struct code_heap){.start = jvm_read(jvm, memory, SPACE_START),
                                    .end = jvm_read(jvm, memory, SPACE_END),
                                    .segment_map = jvm_read(jvm, map, SPACE_START),
                                    .segment_shift = jvm_read(jvm, heap, HEAP_SEGMENT_SHIFT) % 32});
    }
    return blobs->heaps.count;
}

static const struct code_heap *heap_at(const struct blobs *blobs, uint64_t address)
{
    vec_for_each (heap, &blobs->heaps)
        if (address >= heap->start && address < heap->end)
            return heap;
    return NULL;
}

bool blobs_hold(const struct blobs *blobs, uint64_t address)
{
    return heap_at(blobs, address);
}

/* Returns 0 if the address lies in no block. */
static uint64_t find_start(const struct code_heap *heap, const struct jvm *jvm, uint64_t address)
{
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    for (size_t windows = 0; windows < MAP_WINDOW_LIMIT; windows++) {
        uint8_t map[MAP_WINDOW];
        uint64_t first = segment - MIN(segment, MAP_WINDOW - 1);
        if (!memory_read(jvm->walk.memory, heap->segment_map + first, map, segment - first + 1))
            return 0;
        for (uint8_t back; segment >= first; segment -= back) {
            back = map[segment - first];
            if (back == FREE_SEGMENT || back > segment)
                return 0;
            if (!back)
                return heap->start + (segment << heap->segment_shift) +
                       jvm->layout.sizes[TYPE_HEAP_BLOCK];
        }
    }
    return 0;
}

struct header {
    uint8_t block[2 * HOTSPOT_TYPE_SIZE_LIMIT];
    struct bytes blob; /* as much as an nmethod has; empty if the block is free */
};

static void read_header(const struct jvm *jvm, uint64_t start, struct header *header)
{
    size_t before = jvm->layout.sizes[TYPE_HEAP_BLOCK];
    size_t size = jvm->layout.sizes[TYPE_NMETHOD];
    bool is_used = memory_read(jvm->walk.memory, start - before, header->block, before + size) &&
                   jvm_field(jvm, (struct bytes){header->block, before}, BLOCK_IS_USED);
    header->blob = (struct bytes){header->block + before, is_used ? size : 0};
}

static struct blob_identity identify(const struct jvm *jvm, struct bytes header,
                                     enum blob_kind kind)
{
    bool is_nmethod = kind == BLOB_NMETHOD;
    return (struct blob_identity){.name = jvm_field(jvm, header, BLOB_NAME),
                                  .size = jvm_field(jvm, header, BLOB_SIZE),
                                  .method = is_nmethod ? jvm_field(jvm, header, NMETHOD_METHOD) : 0,
                                  .compile_id =
                                      is_nmethod ? jvm_field(jvm, header, NMETHOD_COMPILE_ID) : 0};
}

static bool is_still_there(const struct jvm *jvm, const struct blob *blob)
{
    struct header header;
    read_header(jvm, blob->start, &header);
    struct blob_identity identity = identify(jvm, header.blob, blob->kind);
    return memcmp(&identity, &blob->identity, sizeof identity) == 0;
}

static struct blob_name read_name(const struct jvm *jvm, uint64_t address)
{
    struct blob_name name = {0};
    memory_read(jvm->walk.memory, address, name.text, sizeof name.text - 1);
    return name;
}

static enum blob_kind find_kind(const char *name)
{
    static const struct {
        const char *prefix;
        enum blob_kind kind;
    } kinds[] = {
        {"nmethod", BLOB_NMETHOD},
        {"native nmethod", BLOB_NMETHOD},
        {"Interpreter", BLOB_INTERPRETER},
        {"vtable chunks", BLOB_DISPATCH},
        {"InlineCacheBuffer", BLOB_DISPATCH},
        {"MethodHandles adapters", BLOB_DISPATCH},
        {"I2C/C2I adapters", BLOB_ADAPTER},
        {"StubRoutines (continuation", BLOB_CONTINUATION},
        {"upcall_stub", BLOB_UPCALL},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(name, kinds[i].prefix))
            return kinds[i].kind;
    return BLOB_STUB;
}

static bool copy_between(const struct jvm *jvm, uint64_t start, uint64_t end, byte_vec *copy)
{
    return jvm_copy(jvm, start, end - start, copy);
}

static bool read_nmethod_in_one_piece(const struct jvm *jvm, struct bytes header, struct blob *blob)
{
    uint64_t metadata = blob->start + jvm_field(jvm, header, NMETHOD_METADATA_OFFSET);
    uint64_t scopes = jvm_field(jvm, header, NMETHOD_SCOPES_BEGIN);
    uint64_t pc_descs = blob->start + jvm_field(jvm, header, NMETHOD_PCS_OFFSET);
    uint64_t end = blob->start + jvm_field(jvm, header, NMETHOD_DEPENDENCIES_OFFSET);
    blob->verified_entry = jvm_field(jvm, header, NMETHOD_VERIFIED_ENTRY);
    blob->deopt_handlers[0] = jvm_field(jvm, header, NMETHOD_DEOPT_HANDLER);
    blob->deopt_handlers[1] = jvm_field(jvm, header, NMETHOD_DEOPT_MH_HANDLER);
    return copy_between(jvm, metadata, scopes, &blob->metadata) &&
           copy_between(jvm, scopes, pc_descs, &blob->scopes) &&
           copy_between(jvm, pc_descs, end, &blob->pc_descs);
}

static bool read_metadata(const struct jvm *jvm, struct bytes header, struct blob *blob)
{
    uint64_t data = jvm_field(jvm, header, BLOB_MUTABLE_DATA);
    if (jvm_has(jvm, BLOB_MUTABLE_DATA))
        return copy_between(jvm, data + jvm_field(jvm, header, BLOB_RELOCATION_SIZE),
                            data + jvm_field(jvm, header, BLOB_MUTABLE_SIZE), &blob->metadata);
    data = blob->start + jvm_field(jvm, header, BLOB_DATA_OFFSET);
    return copy_between(jvm, data + jvm_field(jvm, header, NMETHOD_METADATA_OFFSET),
                        blob->start + blob->identity.size, &blob->metadata);
}

static bool read_nmethod_in_pieces(const struct jvm *jvm, struct bytes header, struct blob *blob)
{
    uint64_t data = jvm_field(jvm, header, NMETHOD_IMMUTABLE_DATA);
    uint64_t pc_descs = data + jvm_field(jvm, header, NMETHOD_PCS_OFFSET);
    uint64_t scopes = data + jvm_field(jvm, header, NMETHOD_SCOPES_OFFSET);
    uint64_t end = data + jvm_field(jvm, header, NMETHOD_IMMUTABLE_SIZE);
    blob->verified_entry = blob->code_start + jvm_field(jvm, header, NMETHOD_VERIFIED_ENTRY_OFFSET);
    blob->deopt_handlers[0] = blob->start + jvm_field(jvm, header, NMETHOD_DEOPT_OFFSET);
    blob->deopt_handlers[1] = blob->start + jvm_field(jvm, header, NMETHOD_DEOPT_MH_OFFSET);
    return read_metadata(jvm, header, blob) &&
           copy_between(jvm, pc_descs, scopes, &blob->pc_descs) &&
           copy_between(jvm, scopes, end, &blob->scopes);
}

static bool read_content(const struct jvm *jvm, struct bytes header, struct blob *blob)
{
    uint64_t words = jvm_field(jvm, header, BLOB_FRAME_SIZE);
    blob->frame_size = words < FRAME_WORD_LIMIT ? (uint32_t)(words * sizeof(uint64_t)) : 0;
    blob->code_start = jvm_field(jvm, header, BLOB_CODE_BEGIN)
                           ?: blob->start + jvm_field(jvm, header, BLOB_CODE_OFFSET);
    /* The interpreter's blob is cut down once it is generated, but its header does not say so. */
    uint64_t end = blob->start + jvm_field(jvm, header, BLOB_DATA_OFFSET);
    if (blob->kind == BLOB_INTERPRETER) {
        uint64_t queue = jvm_read(jvm, 0, INTERPRETER_CODE);
        end = jvm_read(jvm, queue, QUEUE_BUFFER) + jvm_read(jvm, queue, QUEUE_END);
    }
    if (blob->code_start < blob->start || !copy_between(jvm, blob->code_start, end, &blob->code))
        return false;
    if (blob->kind != BLOB_NMETHOD)
        return true;
    blob->stubs = blob->start + jvm_field(jvm, header, NMETHOD_STUB_OFFSET);
    blob->original_pc_offset = (uint32_t)jvm_field(jvm, header, NMETHOD_ORIGINAL_PC_OFFSET);
    return jvm_has(jvm, NMETHOD_IMMUTABLE_DATA) ? read_nmethod_in_pieces(jvm, header, blob)
                                                : read_nmethod_in_one_piece(jvm, header, blob);
}

static void free_blob(struct blob *blob)
{
    vec_free(&blob->code);
    vec_free(&blob->pc_descs);
    vec_free(&blob->scopes);
    vec_free(&blob->metadata);
    map_free(&blob->known_places);
    vec_free(&blob->known_lines);
    free(blob);
}

static bool holds(const struct blob *blob, uint64_t address)
{
    return address - blob->code_start < blob->code.count;
}

static struct blob *read_blob(const struct blobs *blobs, const struct jvm *jvm, uint64_t address)
{
    const struct code_heap *heap = heap_at(blobs, address);
    uint64_t start = heap ? find_start(heap, jvm, address) : 0;
    if (!start)
        return NULL;
    struct header header;
    read_header(jvm, start, &header);
    struct blob_name name = read_name(jvm, jvm_field(jvm, header.blob, BLOB_NAME));
    enum blob_kind kind = find_kind(name.text);
    struct blob *blob = xmalloc(sizeof *blob);
    *blob = (struct blob){.start = start,
                          .identity = identify(jvm, header.blob, kind),
                          .name = name,
                          .kind = kind,
                          .valid_from = jvm_earliest_sample(jvm),
                          .checked_at = jvm->walk.now};
    if (read_content(jvm, header.blob, blob) && holds(blob, address) && is_still_there(jvm, blob))
        return blob;
    free_blob(blob);
    return NULL;
}

static void forget_all(struct blobs *blobs)
{
    vec_for_each (entry, &blobs->sorted)
        free_blob(entry->blob);
    blobs->sorted.count = blobs->size = 0;
}

static uint64_t end_of(const struct blob *blob)
{
    return blob->code_start + blob->code.count;
}

static size_t size_of(const struct blob *blob)
{
    return sizeof *blob + blob->code.capacity + blob->pc_descs.capacity + blob->scopes.capacity +
           blob->metadata.capacity;
}

/* If it replaces code that ran a moment ago, the samples up to now may be of either. */
static void insert(struct blobs *blobs, const struct jvm *jvm, struct blob *blob)
{
    if (blobs->size > SIZE_LIMIT)
        forget_all(blobs);
    size_t first = vec_rank(&blobs->sorted, start, blob->start);
    first -= first && end_of(blobs->sorted.items[first - 1].blob) > blob->start;
    size_t end = first;
    for (; end < blobs->sorted.count && blobs->sorted.items[end].start < end_of(blob); end++) {
        struct blob *old = blobs->sorted.items[end].blob;
        if (jvm->walk.sample_time < old->checked_at + READING_PATIENCE)
            blob->valid_from = jvm->walk.now;
        blobs->size -= size_of(old);
        free_blob(old);
    }
    vec_reserve(&blobs->sorted, 1);
    struct blob_entry *entries = blobs->sorted.items;
    memmove(entries + first + 1, entries + end, (blobs->sorted.count - end) * sizeof *entries);
    entries[first] = (struct blob_entry){.start = blob->start, .blob = blob};
    blobs->sorted.count += 1 - (end - first);
    blobs->size += size_of(blob);
}

struct blob *blobs_find(struct blobs *blobs, const struct jvm *jvm, uint64_t address)
{
    uint64_t time = jvm->walk.sample_time;
    size_t rank = vec_rank(&blobs->sorted, start, address);
    struct blob *blob = rank ? blobs->sorted.items[rank - 1].blob : NULL;
    blob = blob && holds(blob, address) ? blob : NULL;
    if (blob && blob->checked_at < time && is_still_there(jvm, blob))
        blob->checked_at = jvm->walk.now;
    struct blob *fresh = !blob || blob->checked_at < time ? read_blob(blobs, jvm, address) : NULL;
    if (fresh)
        insert(blobs, jvm, blob = fresh);
    if (!blob || time < blob->valid_from)
        return NULL;
    return time <= blob->checked_at ||
                   (time < blob->checked_at + READING_PATIENCE && jvm_has_ended(jvm))
               ? blob
               : NULL;
}

void blobs_free(struct blobs *blobs)
{
    forget_all(blobs);
    vec_free(&blobs->sorted);
    vec_free(&blobs->heaps);
}

struct cursor blob_code_at(const struct blob *blob, uint64_t address)
{
    struct cursor code = cursor_over(blob->code.items, blob->code.count);
    cursor_take(&code, address - blob->code_start);
    return code;
}

bool blob_has(const struct blob *blob, uint64_t address, const char *bytes, size_t size)
{
    struct cursor code = blob_code_at(blob, address);
    return code.left >= size && memcmp(code.next, bytes, size) == 0;
}
