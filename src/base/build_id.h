/* The hash that a linker gives a binary. Recordings have room for its first 20 bytes. */
#pragma once

#include "base/common.h"

struct build_id {
    uint8_t size; /* 0 if there is none */
    uint8_t bytes[20];
};

struct build_id_text {
    char text[41];
};

struct build_id build_id_from(const void *bytes, size_t size);
/* Finds it among ELF notes in this machine's byte order. */
struct build_id build_id_in_notes(struct bytes notes);
/* Old recordings pad a short id with zeros, so sizes are not compared. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_text(const struct build_id *id);
