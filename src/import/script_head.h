/* The first line of a sample in the text of `perf script`:
 *
 *     Web Content  4021/4030  [002]  9812.004211:     250000 cpu-clock:  4011a6 main+0x16 (/a.out)
 *
 * Any field may be absent, and the thread's name may hold anything. So the fields are found from
 * the time or the event outwards, and otherwise by the widths that perf gives them. */
#pragma once

#include "import/script_words.h"

enum head_field {
    HEAD_PID = 1 << 0,
    HEAD_TID = 1 << 1, /* a single id counts as this one */
    HEAD_CPU = 1 << 2,
    HEAD_TIME = 1 << 3,
    HEAD_PERIOD = 1 << 4,
    HEAD_EVENT = 1 << 5,
    HEAD_COMM = 1 << 6,
};

/* Its texts point into the line. */
struct script_head {
    unsigned fields;
    struct bytes comm, event;
    int32_t pid, tid, cpu; /* or -1 */
    uint64_t time, period;
    struct bytes trace; /* a tracepoint's fields */
    struct bytes place; /* from the sampled address to the end of the line, if it has one */
    const char *record; /* if it is no sample: what follows "PERF_RECORD_" */
    bool is_in_columns; /* it has the widths of perf's fields, which other text has not */
};

struct head_parser {
    bool has_ids; /* a number after the name is an id even without its padding */
    word_vec words;
};

/* Any line is some head, if only a thread's name. */
struct script_head head_parse(struct head_parser *parser, const char *line);

static inline void head_parser_free(struct head_parser *parser)
{
    vec_free(&parser->words);
}

/* Where an event's name ends and its modifiers start, as in "cycles:ppu". */
size_t event_base_length(struct bytes name);
bool event_is_tracepoint(struct bytes name);
