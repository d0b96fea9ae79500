/* The memory that the shim shares with uncork. Both come from one build, so it has no version.
 *
 * It holds a few rings, which all threads of all processes share. A thread takes any ring that is
 * free, writes one entry and lets go. So a signal handler takes another ring than the code that it
 * interrupts, and a thread that is stopped or killed holds up nobody else. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

/* It holds the shim's set of forbidden calls in hexadecimal, and then the channel's path. */
#define HEAP_CHANNEL_VARIABLE "UNCORK_HEAP"
#define HEAP_NOTHING_FORBIDDEN "00000000"
#define HEAP_CHANNEL_MAGIC UINT64_C(0x706165686b726f63)

#define HEAP_RING_COUNT 16
#define HEAP_RING_SIZE (2 * MIB)
#define HEAP_STACK_LIMIT MIB
#define HEAP_MARK_COUNT 512

/* By their bits in perf's register masks: all that a call preserves. */
#if defined(__x86_64__)
#define HEAP_REGISTER_MASK UINT64_C(0xf001c2)
#define HEAP_REGISTER_COUNT 8
#elif defined(__aarch64__)
#define HEAP_REGISTER_MASK UINT64_C(0x1fff80000)
#define HEAP_REGISTER_COUNT 14
#else
#define HEAP_REGISTER_MASK 0
#define HEAP_REGISTER_COUNT 1
#endif

enum heap_entry_kind {
    HEAP_ENTRY_START,    /* of a program, or of its sandbox; `id` has HEAP_START_ flags */
    HEAP_ENTRY_FREE,     /* of the block with that id */
    HEAP_ENTRY_UNMAP,    /* it and the kinds below are followed by a struct heap_call */
    HEAP_ENTRY_RESERVE,  /* an anonymous mapping without access */
    HEAP_ENTRY_DECOMMIT, /* mprotect() has taken all access away */
    HEAP_ENTRY_ALLOCATE, /* it and the kinds below have the stack after that */
    HEAP_ENTRY_MAP,
    HEAP_ENTRY_REMAP,
    HEAP_ENTRY_COMMIT, /* mprotect() has given access */
    HEAP_ENTRY_KINDS
};

enum { HEAP_START_OWN_MALLOC = 1, HEAP_START_GO = 2, HEAP_START_CONFINED = 4 };

struct heap_entry {
    uint32_t size; /* with all that follows; a multiple of 8 */
    uint32_t kind;
    int32_t pid, tid;
    uint64_t time;
    uint64_t id; /* of the block. Ids rise, and none is used twice. */
};

/* Another thread may be given an address as soon as it is unmapped, and tell of that first. So an
 * unmapping concerns only the blocks with ids below `before`. */
struct heap_unmapping {
    uint64_t address, size, before;
};

struct heap_call {
    uint64_t address, size;
    uint64_t interval; /* the mean distance between samples, in bytes; 1 if all are taken */
    struct heap_unmapping unmapped;
    uint64_t registers[HEAP_REGISTER_COUNT];
};

#define HEAP_ENTRY_LIMIT (sizeof(struct heap_entry) + sizeof(struct heap_call) + HEAP_STACK_LIMIT)

/* A ring's writer asks for its interpreter's frames to be read. */
struct heap_question {
    _Atomic uint32_t asked, answered; /* futexes, which count the questions */
    _Atomic uint32_t is_asleep, cpu;
    _Atomic int32_t pid, tid;
    _Atomic uint64_t time; /* of its entry */
};

struct heap_ring {
    _Alignas(64) _Atomic int32_t writer; /* a tid, or 0 */
    _Atomic uint64_t head;
    struct heap_question question;
    _Alignas(64) _Atomic uint64_t tail;
};

enum heap_channel_state { HEAP_SAMPLING, HEAP_PAUSED, HEAP_CLOSED };

struct heap_shared {
    uint64_t magic;
    int32_t clock;
    char pid_namespace[32];          /* as /proc/self/ns/pid reads */
    _Atomic uint64_t first_interval; /* that a program starts with */
    bool is_interval_fixed;
    _Atomic uint32_t state;
    _Atomic uint32_t heartbeat; /* changes for as long as uncork gets on */

    _Atomic int32_t interpreter_marks[HEAP_MARK_COUNT];

    _Alignas(64) _Atomic uint64_t next_id;
    _Atomic uint64_t lost_allocations, lost_frees;

    struct heap_ring rings[HEAP_RING_COUNT];
    /* An entry that starts near the end of its ring runs on past it. */
    _Alignas(4096) uint8_t data[HEAP_RING_COUNT][ALIGN_UP(HEAP_RING_SIZE + HEAP_ENTRY_LIMIT, 4096)];
};

/* uncork stores the pid there once it has found an interpreter in the process. */
static inline _Atomic int32_t *heap_interpreter_mark(struct heap_shared *shared, int32_t pid)
{
    return &shared->interpreter_marks[(uint32_t)pid % HEAP_MARK_COUNT];
}

/* An allocation counts for one byte more than it has, so that an empty one can be sampled. */
static inline uint64_t heap_sampled_size(uint64_t size)
{
    return size + 1;
}
