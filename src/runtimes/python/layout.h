/* Where each version of CPython keeps what uncork reads, on a 64-bit machine. The names are those
 * of its own fields. tests/programs/python/layout.c checks them against its headers. */
#pragma once

#include "base/common.h"

#define OLDEST_PYTHON 9
#define NEWEST_PYTHON 15

/* A field is 0 in a version that lacks it, unless it is known to be the first. */
struct python_layout {
    uint8_t minor;
    bool is_free_threaded;
    struct {
        uint16_t interpreters_head, gil;
    } runtime;
    struct {
        uint16_t next, threads_head, gil; /* the last points to it */
    } interpreter;
    struct {
        uint16_t next, thread_id, frame, cframe;
    } thread;
    /* Each call of the interpreter's loop has one on the C stack, from 3.10 to 3.12. */
    struct {
        uint16_t current_frame, previous;
    } cframe;
    struct {
        uint16_t previous, code, instruction, owner, is_entry, tlbc_index;
        uint16_t size; /* of the part that holds those */
    } frame;
    struct {
        uint16_t filename, name, firstlineno, linetable, version, firsttraceable, tlbc;
        uint16_t size; /* the same; from 3.11, the instructions follow */
    } code;
    struct {
        uint16_t ascii_size, compact_size; /* of the header, which the characters follow */
        uint16_t kind_shift;
    } string;
    uint16_t object_size; /* of the header of every object, which ends with its type */
    uint16_t gil_size;
    /* From 3.13 the runtime starts with a table of offsets, and this is where that has some. */
    struct {
        uint16_t interpreters_head, next, threads_head, gil, thread_id, frame;
    } published;
};

/* These follow the header of an object, in every version. */
enum {
    PYTHON_SIZE_OFFSET = 0, /* the items of a string, of bytes or of code */
    PYTHON_TYPE_NAME_OFFSET = 8,
    PYTHON_STRING_STATE_OFFSET = 16,
    PYTHON_BYTES_OFFSET = 16,
};

/* The bits of a string's state, from its kind on. */
enum { PYTHON_STRING_KIND = 7, PYTHON_STRING_IS_COMPACT = 8, PYTHON_STRING_IS_ASCII = 16 };

/* These count back from the end of the GIL. */
enum {
    PYTHON_GIL_HOLDER_OFFSET = 200,
    PYTHON_GIL_LOCKED_OFFSET = 192,
    PYTHON_GIL_FREE_OFFSET = 176, /* the condition for that */
    PYTHON_GIL_TAKEN_OFFSET = 88  /* the one for a holder that has been asked to let go */
};

enum { PYTHON_OWNED_BY_GENERATOR = 1, PYTHON_OWNED_BY_LOOP = 3 };

/* Returns NULL for a version that is not known. */
const struct python_layout *python_layout(unsigned minor, bool is_free_threaded);
/* Takes the offsets that can move between patch releases from the start of _PyRuntime. Fails if
 * that holds no sound table. */
bool python_layout_adjust(struct python_layout *layout, struct bytes runtime);
