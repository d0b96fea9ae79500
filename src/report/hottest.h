/* A few lines that say where the time went. */
#pragma once

#include "formats/formats.h"

/* Of the first event that has samples. Its numbers are those of `report`. */
void print_hottest(struct output *out, const struct history *history);
