/* A ranking's rows as the lines of a list, where each opens into its callers and its callees. */
#pragma once

#include "profile/ranking.h"
#include "symbols/short_names.h"

enum direction { DIRECTION_CALLERS, DIRECTION_CALLEES };

struct outline_line {
    uint32_t row;   /* in the ranking */
    uint32_t depth; /* 0 for the row itself, which has neither of the next two */
    enum direction direction;
    uint32_t node;
    bool is_open;
};

/* The caller sets `ranking`, and pushes the rows to show onto `lines`. */
struct outline {
    const struct ranking *ranking;
    VEC(struct outline_line) lines;
    struct map trees; /* row -> one for each direction, built when it is first opened */
};

bool outline_can_open(const struct outline *outline, const struct outline_line *line);
void outline_open(struct outline *outline, size_t index);
/* Opens the heaviest way from a line to its end; from a row, both ways. */
void outline_open_hottest(struct outline *outline, size_t index);
void outline_close(struct outline *outline, size_t index);
/* The parent of a top-level row is the row itself. */
size_t outline_parent(const struct outline *outline, size_t index);

/* For a line that is not a row. */
const struct call_node *outline_node(const struct outline *outline,
                                     const struct outline_line *line);
const struct site *outline_site(const struct outline *outline, const struct outline_line *line);
void outline_free(struct outline *outline);

/* Not escaped. */
void put_site_name(struct output *out, const struct site *site);
/* Adds those of all its sites. */
void add_site_names(struct short_names *names, const struct ranking *ranking);
