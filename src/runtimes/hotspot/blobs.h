/* Copies of what lies in a JVM's code cache. HotSpot calls each piece a blob, and that of a
 * compiled method an nmethod. A copy is checked against the process again after each sample. */
#pragma once

#include "runtimes/hotspot/jvm.h"

enum blob_kind {
    BLOB_STUB,
    BLOB_DISPATCH,     /* it takes no stack, and jumps to the method that was called */
    BLOB_ADAPTER,      /* between the interpreter's way to pass arguments and the compilers' */
    BLOB_UPCALL,       /* native code calls Java through it */
    BLOB_CONTINUATION, /* it brings a virtual thread's frames back from the heap */
    BLOB_INTERPRETER,
    BLOB_NMETHOD,
};

/* What differs between two blobs that lie at one address in turn. */
struct blob_identity {
    uint64_t name, size, method, compile_id;
};

struct blob_name {
    char text[48];
};

struct blob {
    uint64_t start;
    struct blob_identity identity;
    uint64_t valid_from, checked_at;
    struct blob_name name;
    enum blob_kind kind;
    uint32_t frame_size; /* in bytes, with the return address; 0 if it has no fixed one */
    uint64_t code_start;
    byte_vec code;

    /* Of an nmethod. */
    uint64_t verified_entry, stubs, deopt_handlers[2];
    uint32_t original_pc_offset; /* in its frame, while it returns to one of those handlers */
    byte_vec pc_descs, scopes, metadata;
    struct map known_places; /* for scopes.c */
    u64_vec known_lines;
};

struct code_heap {
    uint64_t start, end, segment_map;
    unsigned segment_shift;
};

struct blob_entry {
    uint64_t start;
    struct blob *blob;
};

struct blobs {
    VEC(struct code_heap) heaps;
    VEC(struct blob_entry) sorted;
    size_t size;
};

/* Fails if the JVM has no code cache yet. */
bool blobs_open(struct blobs *blobs, const struct jvm *jvm);
bool blobs_hold(const struct blobs *blobs, uint64_t address);
/* The blob whose code held the address at the sample, or NULL. It lasts until the next call.
 * Once the process has ended, a recent copy stands in. */
struct blob *blobs_find(struct blobs *blobs, const struct jvm *jvm, uint64_t address);
void blobs_free(struct blobs *blobs);

/* Whether the code has these bytes at an address. */
bool blob_has(const struct blob *blob, uint64_t address, const char *bytes, size_t size);
#define BLOB_HAS(blob, address, literal) blob_has(blob, address, literal, sizeof(literal) - 1)
/* The code from an address on. */
struct cursor blob_code_at(const struct blob *blob, uint64_t address);
