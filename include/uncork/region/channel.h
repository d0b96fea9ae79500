/* The memory that a program shares with uncork. docs/region-channel.md says how to speak it.
 *
 * SPDX-License-Identifier: MIT */
#ifndef UNCORK_REGION_CHANNEL_H
#define UNCORK_REGION_CHANNEL_H

#include <stdint.h>

#define UNCORK_CHANNEL_VARIABLE "UNCORK_CHANNEL"
#define UNCORK_CHANNEL_MAGIC UINT64_C(0x6e6f696765726375)
#define UNCORK_CHANNEL_VERSION 1
#define UNCORK_NAME_LIMIT 127 /* bytes */
#define UNCORK_COUNTER_LIMIT 24
#define UNCORK_SLOTS_OFFSET 4096
#define UNCORK_RING_SLACK 65536u /* follows a ring, so that no entry has to wrap around */

enum { UNCORK_BEGIN = 1, UNCORK_END, UNCORK_PAUSE, UNCORK_RESUME, UNCORK_SNAPSHOT };

struct uncork_channel {
    uint64_t magic;
    uint32_t version;
    uint32_t wants_regions;
    int32_t clock;
    uint32_t slot_count;
    uint32_t rings_offset, ring_size;
    uint32_t was_full; /* set by a thread that found no slot */
    uint32_t counter_count;
    uint64_t doorbell_inode;
    char doorbell[56];
    uint8_t group_sizes[UNCORK_COUNTER_LIMIT]; /* 0 for all but a group's first */
    uint64_t attrs[UNCORK_COUNTER_LIMIT][16];
    uint32_t user_reads; /* a bit for each counter that may be read without a system call */
};

struct uncork_slot {
    int32_t tid, pid;
    uint32_t head;
    uint32_t lost, skipping; /* calls that were left out, and how many of those are open */
    uint32_t pid_namespace;  /* of the two ids: the low half of its inode, or 0 */
    uint32_t reserved[10];
    uint32_t tail; /* uncork's, in a cache line of its own */
    uint32_t padding[15];
    struct {
        int32_t fd;
        uint32_t id; /* the low half of the event's; 0 if it is not open */
    } counters[UNCORK_COUNTER_LIMIT];
};

/* Followed by each group's reading, the name, and padding to 8 bytes. */
struct uncork_entry {
    uint16_t size;
    uint8_t kind, name_size;
    uint32_t reserved;
    uint64_t time;
};

#endif
