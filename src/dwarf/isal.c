#include "dwarf/isal.h"

#include <dlfcn.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>

static struct {
    __typeof__(isal_inflate_init) *init;
    __typeof__(isal_inflate) *inflate;
} isal;

static void load(void)
{
    void *library = dlopen("libisal.so.2", RTLD_LAZY);
    if (!library)
        return;
    isal.init = dlsym(library, "isal_inflate_init");
    isal.inflate = dlsym(library, "isal_inflate");
}

struct inflate_state *isal_start(struct bytes deflated)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!isal.init || !isal.inflate)
        return NULL;
    struct inflate_state *state = xmalloc(sizeof *state);
    isal.init(state);
    state->next_in = (uint8_t *)deflated.data;
    state->avail_in = (uint32_t)deflated.size;
    return state;
}

bool isal_read(struct inflate_state *state, uint8_t *out, uint32_t size)
{
    state->next_out = out;
    state->avail_out = size;
    return isal.inflate(state) == ISAL_DECOMP_OK && !state->avail_out;
}
