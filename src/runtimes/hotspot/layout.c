#include "runtimes/hotspot/layout.h"

#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>

#define PAGE 4096
#define PAGE_LIMIT 2048
#define ENTRY_LIMIT 8192
#define NAME_SIZE 64

const char *const hotspot_export_names[HOTSPOT_EXPORT_COUNT] = {
    [EXPORT_FIELDS] = "gHotSpotVMStructs",
    [EXPORT_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [EXPORT_FIELD_OWNER] = "gHotSpotVMStructEntryTypeNameOffset",
    [EXPORT_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
    [EXPORT_FIELD_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
    [EXPORT_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [EXPORT_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [EXPORT_TYPES] = "gHotSpotVMTypes",
    [EXPORT_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [EXPORT_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [EXPORT_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

/* A field that has had several names is listed under each. */
static const struct {
    enum hotspot_field field;
    const char *owner, *name;
} field_names[] = {
    {CODE_CACHE_HEAPS, "CodeCache", "_heaps"},
    {INTERPRETER_CODE, "AbstractInterpreter", "_code"},
    {CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address"},
    {PERF_MEMORY_START, "PerfMemory", "_start"},
    {PERF_MEMORY_TOP, "PerfMemory", "_top"},
    {ARRAY_LENGTH, "GenericGrowableArray", "_len"},
    {ARRAY_LENGTH, "GrowableArrayBase", "_len"},
    {ARRAY_DATA, "GrowableArray<int>", "_data"},
    {HEAP_MEMORY, "CodeHeap", "_memory"},
    {HEAP_SEGMENT_MAP, "CodeHeap", "_segmap"},
    {HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size"},
    {SPACE_START, "VirtualSpace", "_low_boundary"},
    {SPACE_END, "VirtualSpace", "_high_boundary"},
    {BLOCK_IS_USED, "HeapBlock::Header", "_used"},
    {BLOB_NAME, "CodeBlob", "_name"},
    {BLOB_SIZE, "CodeBlob", "_size"},
    {BLOB_FRAME_SIZE, "CodeBlob", "_frame_size"},
    {BLOB_DATA_OFFSET, "CodeBlob", "_data_offset"},
    {BLOB_CODE_BEGIN, "CodeBlob", "_code_begin"},
    {BLOB_CODE_OFFSET, "CodeBlob", "_code_offset"},
    {BLOB_MUTABLE_DATA, "CodeBlob", "_mutable_data"},
    {BLOB_MUTABLE_SIZE, "CodeBlob", "_mutable_data_size"},
    {BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size"},
    {NMETHOD_METHOD, "CompiledMethod", "_method"},
    {NMETHOD_METHOD, "nmethod", "_method"},
    {NMETHOD_COMPILE_ID, "nmethod", "_compile_id"},
    {NMETHOD_ORIGINAL_PC_OFFSET, "nmethod", "_orig_pc_offset"},
    {NMETHOD_PCS_OFFSET, "nmethod", "_scopes_pcs_offset"},
    {NMETHOD_STUB_OFFSET, "nmethod", "_stub_offset"},
    {NMETHOD_METADATA_OFFSET, "nmethod", "_metadata_offset"},
    {NMETHOD_SCOPES_BEGIN, "CompiledMethod", "_scopes_data_begin"},
    {NMETHOD_DEPENDENCIES_OFFSET, "nmethod", "_dependencies_offset"},
    {NMETHOD_VERIFIED_ENTRY, "nmethod", "_verified_entry_point"},
    {NMETHOD_DEOPT_HANDLER, "CompiledMethod", "_deopt_handler_begin"},
    {NMETHOD_DEOPT_MH_HANDLER, "CompiledMethod", "_deopt_mh_handler_begin"},
    {NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data"},
    {NMETHOD_IMMUTABLE_SIZE, "nmethod", "_immutable_data_size"},
    {NMETHOD_SCOPES_OFFSET, "nmethod", "_scopes_data_offset"},
    {NMETHOD_VERIFIED_ENTRY_OFFSET, "nmethod", "_verified_entry_offset"},
    {NMETHOD_DEOPT_OFFSET, "nmethod", "_deopt_handler_offset"},
    {NMETHOD_DEOPT_MH_OFFSET, "nmethod", "_deopt_mh_handler_offset"},
    {PC_DESC_OFFSET, "PcDesc", "_pc_offset"},
    {PC_DESC_SCOPE, "PcDesc", "_scope_decode_offset"},
    {QUEUE_BUFFER, "StubQueue", "_stub_buffer"},
    {QUEUE_END, "StubQueue", "_queue_end"},
    {CODELET_SIZE, "InterpreterCodelet", "_size"},
    {CODELET_DESCRIPTION, "InterpreterCodelet", "_description"},
    {METHOD_CONST_METHOD, "Method", "_constMethod"},
    {CONST_METHOD_POOL, "ConstMethod", "_constants"},
    {CONST_METHOD_SIZE, "ConstMethod", "_constMethod_size"},
    {CONST_METHOD_FLAGS, "ConstMethod", "_flags"},
    {CONST_METHOD_FLAGS, "ConstMethod", "_flags._flags"},
    {CONST_METHOD_CODE_SIZE, "ConstMethod", "_code_size"},
    {CONST_METHOD_NAME, "ConstMethod", "_name_index"},
    {POOL_HOLDER, "ConstantPool", "_pool_holder"},
    {POOL_SOURCE_FILE, "ConstantPool", "_source_file_name_index"},
    {CLASS_SOURCE_FILE, "InstanceKlass", "_source_file_name_index"},
    {CLASS_NAME, "Klass", "_name"},
    {SYMBOL_LENGTH, "Symbol", "_length"},
    {SYMBOL_BODY, "Symbol", "_body"},
};

static const char *const type_names[HOTSPOT_TYPE_COUNT] = {
    [TYPE_HEAP_BLOCK] = "HeapBlock",
    [TYPE_NMETHOD] = "nmethod",
    [TYPE_PC_DESC] = "PcDesc",
    [TYPE_CONST_METHOD] = "ConstMethod",
    [TYPE_CONSTANT_POOL] = "ConstantPool",
};

/* Thousands of names lie on some dozens of pages, so each page is read once. */
struct table_reader {
    struct memory memory;
    struct map pages;
    uint64_t exported[HOTSPOT_EXPORT_COUNT];
};

static uint8_t byte_at(struct table_reader *reader, uint64_t address)
{
    uint8_t *page = map_get(&reader->pages, address / PAGE).pointer;
    if (!page && reader->pages.count < PAGE_LIMIT) {
        page = xcalloc(1, PAGE);
        memory_read(reader->memory, address - address % PAGE, page, PAGE);
        map_put_pointer(&reader->pages, address / PAGE, page);
    }
    return page ? page[address % PAGE] : 0;
}

static uint64_t word_at(struct table_reader *reader, uint64_t address)
{
    uint64_t word = 0;
    for (unsigned i = 0; i < sizeof word; i++)
        word |= (uint64_t)byte_at(reader, address + i) << 8 * i;
    return word;
}

static uint64_t column(struct table_reader *reader, uint64_t entry, enum hotspot_export which)
{
    return word_at(reader, entry + reader->exported[which]);
}

struct name {
    char text[NAME_SIZE];
};

static struct name text_column(struct table_reader *reader, uint64_t entry,
                               enum hotspot_export which)
{
    struct name name = {0};
    uint64_t address = column(reader, entry, which);
    for (size_t i = 0; address && i + 1 < NAME_SIZE && (!i || name.text[i - 1]); i++)
        name.text[i] = (char)byte_at(reader, address + i);
    return name;
}

static uint8_t size_of_type(const char *type)
{
    static const struct {
        const char *name;
        uint8_t size;
    } numbers[] = {{"bool", 1}, {"u2", 2}, {"uint16_t", 2}, {"unsigned short", 2},
                   {"int", 4},  {"u4", 4}, {"uint32_t", 4}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (text_equal(type, numbers[i].name))
            return numbers[i].size;
    return sizeof(uint64_t);
}

static void read_fields(struct table_reader *reader, struct hotspot_layout *layout)
{
    for (size_t count = 0; count < ENTRY_LIMIT; count++) {
        uint64_t entry =
            reader->exported[EXPORT_FIELDS] + count * reader->exported[EXPORT_FIELD_STRIDE];
        struct name owner = text_column(reader, entry, EXPORT_FIELD_OWNER);
        struct name name = text_column(reader, entry, EXPORT_FIELD_NAME);
        if (!*owner.text)
            return;
        for (size_t i = 0; i < COUNT_OF(field_names); i++) {
            if (!text_equal(name.text, field_names[i].name) ||
                !text_equal(owner.text, field_names[i].owner))
                continue;
            struct name type = text_column(reader, entry, EXPORT_FIELD_TYPE);
            layout->fields[field_names[i].field] =
                (struct field_place){.offset = column(reader, entry, EXPORT_FIELD_ADDRESS)
                                                   ?: column(reader, entry, EXPORT_FIELD_OFFSET),
                                     .size = size_of_type(type.text)};
        }
    }
}

static void read_types(struct table_reader *reader, struct hotspot_layout *layout)
{
    for (size_t count = 0; count < ENTRY_LIMIT; count++) {
        uint64_t entry =
            reader->exported[EXPORT_TYPES] + count * reader->exported[EXPORT_TYPE_STRIDE];
        struct name name = text_column(reader, entry, EXPORT_TYPE_NAME);
        if (!*name.text)
            return;
        for (size_t type = 0; type < HOTSPOT_TYPE_COUNT; type++)
            if (text_equal(name.text, type_names[type]))
                layout->sizes[type] = (uint32_t)column(reader, entry, EXPORT_TYPE_SIZE);
    }
}

static bool is_whole(const struct hotspot_layout *layout)
{
    for (size_t field = 0; field < FIRST_OPTIONAL_FIELD; field++)
        if (!layout->fields[field].size)
            return false;
    for (size_t type = 0; type < HOTSPOT_TYPE_COUNT; type++)
        if (!layout->sizes[type] || layout->sizes[type] > HOTSPOT_TYPE_SIZE_LIMIT)
            return false;
    return true;
}

bool hotspot_layout_read(struct hotspot_layout *layout, struct memory memory,
                         const uint64_t exports[HOTSPOT_EXPORT_COUNT])
{
    struct table_reader reader = {.memory = memory};
    for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++)
        reader.exported[i] = word_at(&reader, exports[i]);
    *layout = (struct hotspot_layout){0};
    read_fields(&reader, layout);
    read_types(&reader, layout);
    map_for_each (entry, &reader.pages)
        free(entry->value.pointer);
    map_free(&reader.pages);
    return is_whole(layout);
}
