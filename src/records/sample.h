/* Sample records, and the sample id that ends the kernel's other records. An attr gives their
 * layout. Records must be aligned to 8 bytes, and a decoded one points into its record. */
#pragma once

#include "records/record.h"

/* A callchain holds addresses, and markers such as PERF_CONTEXT_USER. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define BRANCH_SAMPLE_COUNTERS BIT(19)

struct words {
    const uint64_t *items;
    size_t count;
};

struct sampled_registers {
    uint64_t abi;        /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
    struct words values; /* one for each bit of the attr's mask, lowest first */
};

struct branch {
    uint64_t from, to, flags;
};

struct branch_stack {
    const struct branch *items;
    size_t count;
    uint64_t hardware_index;
    const uint64_t *counters; /* one for each branch, or NULL */
};

/* A field that the attr leaves out is zero. The exceptions are pid, tid and cpu, which are -1, and
 * the period, which is the attr's. */
struct sample {
    uint16_t misc;
    int32_t pid, tid, cpu;
    uint64_t time, id, stream_id;

    uint64_t ip, address, period;
    struct words counters; /* laid out as read_format says */
    struct words chain;
    struct bytes raw;
    struct branch_stack branches;
    struct sampled_registers user_registers, interrupt_registers;
    struct bytes stack;   /* what the kernel could copy */
    uint64_t stack_space; /* the room that it had */
    uint64_t weight, data_source, transaction, physical_address, cgroup;
    uint64_t data_page_size, code_page_size;
    struct bytes aux;
};

/* Returns the bytes that the fields and the header take, or 0 if they do not fit the record. */
size_t sample_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
                     struct sample *sample);
/* Appends a record; false if it would be too large. */
bool sample_encode(const struct perf_event_attr *attr, const struct sample *sample, byte_vec *out);

/* Keeps those of the registers of `mask` that are `wanted`. They move into `room`. */
void registers_narrow(struct sampled_registers *registers, uint64_t mask, uint64_t wanted,
                      uint64_t room[static 64]);

size_t sample_id_size(const struct perf_event_attr *attr);
bool sample_id_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
                      struct sample *sample);
/* Pads the record begun at `start`, adds its sample id, and ends it. */
bool record_end_with_id(byte_vec *out, size_t start, const struct perf_event_attr *attr,
                        const struct sample *sample);

/* Where a kernel record holds its event's id, or NULL. That decides which attr describes it, so
 * all attrs of a recording agree on the place. */
const uint64_t *record_event_id(const struct perf_event_attr *attr,
                                const struct perf_event_header *header);

struct counter_value {
    uint64_t value, id;
    const uint64_t *id_place; /* in the record, or NULL */
};

size_t sample_counter_count(const struct perf_event_attr *attr, const struct sample *sample);
struct counter_value sample_counter(const struct perf_event_attr *attr, const struct sample *sample,
                                    size_t index);
