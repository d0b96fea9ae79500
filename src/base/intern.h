/* Gives equal byte strings one id and one lasting copy. Ids count up from 0, so they can index a
 * table, and two copies are equal exactly when their pointers are. A zeroed interner is empty. */
#pragma once

#include "base/arena.h"
#include "base/index.h"
#include "base/map.h"
#include "base/vec.h"

struct interner {
    VEC(struct bytes) values; /* by id; each is aligned to 8 bytes, and padded so by 1 to 8 NULs */
    struct index ids;         /* each plus one */
    struct arena arena;
};

uint32_t intern(struct interner *interner, const void *data, size_t size);
uint32_t intern_text_id(struct interner *interner, const char *text);
const char *intern_text(struct interner *interner, const char *text);
bool is_interned(const struct interner *interner, const void *data, size_t size);
void interner_free(struct interner *interner);

static inline const void *interned(const struct interner *interner, uint32_t id)
{
    return interner->values.items[id].data;
}
