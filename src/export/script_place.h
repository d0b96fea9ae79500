/* How `script` prints places in code: a sample's address, its stack and its branches. */
#pragma once

#include "base/output.h"
#include "export/script_fields.h"
#include "profile/session.h"

/* What every part of a sample's line is printed with. */
struct script_line {
    struct output *out;
    struct session *session;
    uint64_t fields;
};

static inline bool line_has(const struct script_line *line, enum script_field field)
{
    return line->fields & BIT(field);
}

void put_sampled_place(const struct script_line *line);
/* A line for each frame. */
void put_stack(const struct script_line *line);
void put_data_address(const struct script_line *line);
void put_branches(const struct script_line *line);
