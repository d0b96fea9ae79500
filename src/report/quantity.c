#include "report/quantity.h"

#include <math.h>
#include <stdio.h>

struct unit {
    double size;
    const char *suffix;
};

static struct unit unit_for(double value, enum quantity quantity)
{
    static const struct unit units[][4] = {
        [QUANTITY_COUNT] = {{1, ""}, {1e6, " M"}, {1e9, " G"}, {1e12, " T"}},
        [QUANTITY_SECONDS] = {{1e-9, " ns"}, {1e-6, " us"}, {1e-3, " ms"}, {1, " s"}},
        [QUANTITY_BYTES] = {{1, " B"}, {0x1p10, " KB"}, {0x1p20, " MB"}, {0x1p30, " GB"}},
        [QUANTITY_PERCENT] = {{1, "%"}, {1, "%"}, {1, "%"}, {1, "%"}},
    };
    size_t index = COUNT_OF(units[0]) - 1;
    while (index && value < units[quantity][index].size)
        index--;
    return units[quantity][index];
}

static struct quantity_text format_as(const char *format, double value, double like,
                                      enum quantity quantity)
{
    struct unit unit = unit_for(fabs(like), quantity);
    double size = fabs(like) / unit.size;
    int decimals = quantity == QUANTITY_PERCENT ? 2 : (size < 1000) + (size < 100);
    struct quantity_text result;
    snprintf(result.text, sizeof result.text, format, decimals, value / unit.size, unit.suffix);
    return result;
}

struct quantity_text format_quantity(double value, double like, enum quantity quantity)
{
    return format_as("%.*f%s", value, like, quantity);
}

struct quantity_text format_delta(double value, double like, enum quantity quantity)
{
    return format_as("%+.*f%s", value, like, quantity);
}
