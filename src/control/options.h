/* The options that decide when to measure. A zeroed struct measures from start to end. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct schedule {
    bool starts_paused;
    u64_vec switches; /* when to resume and pause in turn, in nanoseconds from the start */
};

/* "MS", "-1" or "A-B,C-D", in milliseconds. */
bool schedule_parse(struct schedule *schedule, const char *text, struct error *error);

struct optional_fd {
    bool given;
    int fd;
};

struct control_options {
    struct schedule schedule;
    const char *channel; /* "fd:CTL[,ACK]" or "fifo:CTL[,ACK]" */
    struct optional_fd byte_fd, byte_ack_fd;
    const char *wait_on; /* a socket's path */
};

static inline bool control_can_pause(const struct control_options *options)
{
    return options->schedule.starts_paused || options->schedule.switches.count ||
           options->channel || options->byte_fd.given;
}
