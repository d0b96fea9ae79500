/* Takes the place of isal.c in a build without ISA-L. */
#include "dwarf/isal.h"

struct inflate_state *isal_start(struct bytes deflated)
{
    return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the real one writes to it */
bool isal_read(struct inflate_state *state, uint8_t *out, uint32_t size)
{
    return false;
}
