/* Where HotSpot keeps what, as its exported tables tell a debugger. They are filled in when it is
 * loaded, so they are read from the process and not from the file. */
#pragma once

#include "base/memory.h"

/* Any JVM has those before FIRST_OPTIONAL_FIELD. */
enum hotspot_field {
    CODE_CACHE_HEAPS,
    INTERPRETER_CODE,
    CALL_STUB_RETURN,
    PERF_MEMORY_START,
    PERF_MEMORY_TOP,
    ARRAY_LENGTH,
    ARRAY_DATA,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_SHIFT,
    SPACE_START,
    SPACE_END,
    BLOCK_IS_USED,
    BLOB_NAME,
    BLOB_SIZE,
    BLOB_FRAME_SIZE,
    BLOB_DATA_OFFSET,
    NMETHOD_METHOD,
    NMETHOD_COMPILE_ID,
    NMETHOD_ORIGINAL_PC_OFFSET,
    NMETHOD_PCS_OFFSET,
    NMETHOD_STUB_OFFSET,
    PC_DESC_OFFSET,
    PC_DESC_SCOPE,
    QUEUE_BUFFER,
    QUEUE_END,
    CODELET_SIZE,
    CODELET_DESCRIPTION,
    METHOD_CONST_METHOD,
    CONST_METHOD_POOL,
    CONST_METHOD_SIZE,
    CONST_METHOD_FLAGS,
    CONST_METHOD_CODE_SIZE,
    CONST_METHOD_NAME,
    POOL_HOLDER,
    CLASS_NAME,
    SYMBOL_LENGTH,
    SYMBOL_BODY,

    FIRST_OPTIONAL_FIELD,
    CLASS_SOURCE_FILE = FIRST_OPTIONAL_FIELD, /* it has moved to the pool since 11 */
    POOL_SOURCE_FILE,
    NMETHOD_METADATA_OFFSET,
    /* Up to 22, a compiled method lies in one piece. */
    BLOB_CODE_BEGIN,
    NMETHOD_SCOPES_BEGIN,
    NMETHOD_DEPENDENCIES_OFFSET,
    NMETHOD_VERIFIED_ENTRY,
    NMETHOD_DEOPT_HANDLER,
    NMETHOD_DEOPT_MH_HANDLER,
    /* From 23, its scopes lie outside the code cache. */
    BLOB_CODE_OFFSET,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_IMMUTABLE_SIZE,
    NMETHOD_SCOPES_OFFSET,
    NMETHOD_VERIFIED_ENTRY_OFFSET,
    NMETHOD_DEOPT_OFFSET,
    NMETHOD_DEOPT_MH_OFFSET,
    /* From 25, so does its metadata. */
    BLOB_MUTABLE_DATA,
    BLOB_MUTABLE_SIZE,
    BLOB_RELOCATION_SIZE,
    HOTSPOT_FIELD_COUNT
};

enum hotspot_type {
    TYPE_HEAP_BLOCK,
    TYPE_NMETHOD,
    TYPE_PC_DESC,
    TYPE_CONST_METHOD,
    TYPE_CONSTANT_POOL,
    HOTSPOT_TYPE_COUNT
};

#define HOTSPOT_TYPE_SIZE_LIMIT 1024

struct hotspot_layout {
    struct field_place {
        uint64_t offset; /* for a static field, its address */
        uint8_t size;    /* 0 if this JVM lacks it */
    } fields[HOTSPOT_FIELD_COUNT];
    uint32_t sizes[HOTSPOT_TYPE_COUNT]; /* none is 0 or above the limit */
};

/* The exports that lead to the tables. */
enum hotspot_export {
    EXPORT_FIELDS,
    EXPORT_FIELD_STRIDE,
    EXPORT_FIELD_OWNER,
    EXPORT_FIELD_NAME,
    EXPORT_FIELD_TYPE,
    EXPORT_FIELD_OFFSET,
    EXPORT_FIELD_ADDRESS,
    EXPORT_TYPES,
    EXPORT_TYPE_STRIDE,
    EXPORT_TYPE_NAME,
    EXPORT_TYPE_SIZE,
    HOTSPOT_EXPORT_COUNT
};

extern const char *const hotspot_export_names[HOTSPOT_EXPORT_COUNT];

/* Takes the addresses of the exports. Fails if something that every JVM has is missing. */
bool hotspot_layout_read(struct hotspot_layout *layout, struct memory memory,
                         const uint64_t exports[HOTSPOT_EXPORT_COUNT]);
