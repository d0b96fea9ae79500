/* The rows of one event or one group in a report, and how their cells are printed. */
#pragma once

#include "report/report_options.h"

struct report_section {
    struct output *out;
    const struct report_options *options;
    const struct ranking *ranking;
    const struct event_totals *totals; /* of each event */
    uint32_t event_count;
    const struct event_weight *weight; /* of the first */
    struct row *rows;
    size_t row_count;

    struct column_list columns;
    int widths[COLUMN_LIMIT];
    struct call_tree tree; /* room to work in */
    /* The long tail of a table repeats its shares, and formatting one is slow. */
    struct formatted_share {
        double percent;
        char text[32];
    } last_shares[MEASURE_COUNT];
};

/* Sets the columns and their widths. */
void section_lay_out(struct report_section *section);
/* What an event's shares are taken of. */
struct weight section_whole(const struct report_section *section, uint32_t event);
bool section_is_below_limit(const struct report_section *section,
                            const struct row_weights *weights);

/* These take the position of a column. */
const char *section_heading(const struct report_section *section, size_t position);
/* `weights` has one for each event. */
void put_section_measure(struct report_section *section, size_t position,
                         const struct row_weights *weights);
void put_section_cell(const struct report_section *section, size_t position, const char *text);

void put_section_tree(struct report_section *section, const struct row *row);
