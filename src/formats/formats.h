/* The formats that are written from a history. Each is in the file of its name. */
#pragma once

#include "base/output.h"
#include "profile/history.h"

struct label {
    char *key;
    const char *value;
};

typedef VEC(struct label) label_vec;

struct export_options {
    label_vec labels;
    const char *host;                /* replaces the recorded names; or NULL */
    bool without_source;             /* the page does not quote hot lines */
    const struct interner *warnings; /* for the page */
    const struct interner *notices;  /* likewise, what is no cause for alarm; or NULL */
};

typedef void history_printer(struct output *out, const struct history *history,
                             const struct export_options *options);

history_printer print_page;
history_printer print_pprof;
/* These three show one event: the first that has samples. */
history_printer print_firefox;
history_printer print_speedscope;
history_printer print_chrome_trace;
/* In rows.c. Labels follow the columns. */
#define ROW_COLUMNS "host,time,pid,tid,thread,cpu,event,region,state,weight,period,stack"
history_printer print_jsonl;
history_printer print_csv;
