/* The things that code runs from, each known once however many processes map it.
 * A set, and all in it, is for one thread. */
#pragma once

#include "base/intern.h"
#include "binaries/debuginfod.h"
#include "elf/file.h"
#include "perfdata/metadata.h"
#include "records/sideband.h"

#define KERNEL_PATH "[kernel.kallsyms]"

/* The numbers are stored in recordings. */
enum binary_kind {
    BINARY_FILE,
    BINARY_VDSO,
    BINARY_JIT,    /* executable memory without a file; the path is that of its perf map */
    BINARY_MEMORY, /* any other without a file */
    BINARY_KERNEL,
    BINARY_MODULE,
    BINARY_KERNEL_JIT, /* one function, such as a BPF program; the path is its name */
    BINARY_SOURCE,     /* a file of interpreted code; see tasks/interpreted.h */
    BINARY_KIND_COUNT
};

/* What tells one binary from another. A place in it is an offset for a file or the vDSO, and
 * otherwise the address itself. */
struct binary_key {
    enum binary_kind kind;
    const char *path; /* the kernel's is followed by the name of the symbol at `base` */
    struct file_identity file;
    uint64_t base; /* where the kernel or a part of it was loaded */
};

/* Stands in the key of the vDSO of a 32-bit program, which is another image. */
#define VDSO_32_BIT ((struct file_identity){.inode = 32})

enum binary_problem { BINARY_FINE, BINARY_MISSING, BINARY_CHANGED, BINARY_HIDDEN };

struct binary {
    struct binary_key key;
    const char *path, *name; /* as perf shows them, in full and in short */
    uint32_t id;             /* counts up from 0 */
    uint32_t input;          /* of merged recordings, the first that had it */
    bool is_several_builds;  /* of merged recordings, so its offsets mean nothing */
    bool lacks_offsets;      /* known from text, whose frames have only their addresses */

    /* For binaries/search.h and debug_files.h. */
    bool sought_file, sought_debug_file;
    bool is_needed; /* the recording alone does not do, so a problem is worth a warning */
    const char *missing_debug_part; /* that would have given inlined calls; or NULL */
    struct elf_file *file, *debug_file, *shared_debug_file, *package;
    const char *debug_path;
    struct timespec written; /* when a held file was last seen to be written to */
    int held;                /* if `file` is from a held descriptor, that plus one */
    enum binary_problem problem;
};

struct binary_sources {
    const struct metadata *metadata; /* NULL while recording */
    const char *symfs;               /* stands before every path; or NULL */
    /* Optional. Returns a descriptor that stays the caller's, or -1. */
    int (*mapped_file)(void *context, const struct binary_key *key);
    /* The same, for the root folder of the container that it ran in. */
    int (*process_root)(void *context, const struct binary_key *key);
    void *context;
    const struct notes *downloads; /* hears of them; NULL forbids them */
};

struct binaries {
    struct binary_sources sources;
    VEC(struct binary *) all;
    struct interner keys;
    /* The paths in the recording's table of build ids, by the name of the kernel or module. */
    struct interner listed_names;
    text_vec listed_paths;
    size_t listed_count; /* of its entries that were looked at */
    byte_vec packed_key; /* the last one sought */
    struct debuginfod debuginfod;
    struct arena arena;
};

/* Copies the key. The binary lasts as long as the set. */
struct binary *binaries_get(struct binaries *binaries, const struct binary_key *key);
void binaries_free(struct binaries *binaries);

/* The same bytes for equal keys, on any machine. An unpacked key points into the cursor's bytes. */
void binary_key_pack(byte_vec *out, const struct binary_key *key);
struct binary_key binary_key_unpack(struct cursor *cursor);

static inline bool binary_is_kernel(const struct binary *binary)
{
    return binary->key.kind >= BINARY_KERNEL && binary->key.kind <= BINARY_KERNEL_JIT;
}

/* Takes NULL. */
static inline bool binary_is_source(const struct binary *binary)
{
    return binary && binary->key.kind == BINARY_SOURCE;
}
