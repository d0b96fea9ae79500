/* Numbers for people to read: a few digits, and a unit that keeps them short. */
#pragma once

#include "base/common.h"

enum quantity { QUANTITY_COUNT, QUANTITY_SECONDS, QUANTITY_BYTES, QUANTITY_PERCENT };

struct quantity_text {
    char text[40];
};

/* Takes the unit and the decimals that suit `like`, so that related numbers read alike. */
struct quantity_text format_quantity(double value, double like, enum quantity quantity);
/* The same, always with a sign. */
struct quantity_text format_delta(double value, double like, enum quantity quantity);
