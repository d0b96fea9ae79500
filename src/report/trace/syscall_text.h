/* System calls as text, from the tracepoints at their entry and exit. */
#pragma once

#include "report/script/tracepoint_text.h"

struct syscall_sample {
    struct tep_event *format;
    bool is_entry;
    bool is_raw; /* of raw_syscalls, which has all calls, by number */
    char name[64];
};

/* Says whether a sample with that format and raw data is of a system call. */
bool syscall_sample_read(struct syscall_sample *call, struct tep_event *format, struct bytes raw,
                         const struct arch *arch);
/* "fd: 3, buf: 0x7ffe…, count: 64" */
void put_syscall_arguments(struct output *out, const struct syscall_sample *call, struct bytes raw);
int64_t syscall_result(const struct syscall_sample *call, struct bytes raw);
bool syscall_failed(int64_t result);
/* "3", or "-1 ENOENT (No such file or directory)" */
void put_syscall_result(struct output *out, int64_t result);
