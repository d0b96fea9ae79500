/* C++'s new and delete. jemalloc, tcmalloc and mimalloc have their own, which pass malloc() by.
 *
 * Theirs and the C++ library's come to the same as malloc() and free(), so the shim calls those. If
 * the program has replaced any operator, each call goes on to where it would have gone. */
#include "sources/heap/shim/malloc.h"

enum route { ROUTE_UNKNOWN, ROUTE_TO_MALLOC, ROUTE_ONWARD };

static _Atomic enum route route;

static bool is_replaced(const char *symbol)
{
    void *following = next_find(symbol);
    return !is_in_same_object(find_anywhere(symbol), is_replaced) ||
           (following && !is_in_replacement(following) &&
            !is_in_same_object(following, next_find("_ZSt15get_new_handlerv")));
}

/* Whoever replaces a form of delete must replace its new too. */
static enum route choose_route(void)
{
    static const char *const symbols[] = {"_Znwm", "_Znam", "_ZnwmSt11align_val_t",
                                          "_ZnamSt11align_val_t"};
    next_find_basics();
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (is_replaced(symbols[i]))
            return ROUTE_ONWARD;
    return ROUTE_TO_MALLOC;
}

static inline bool goes_to_malloc(void)
{
    if (UNLIKELY(route == ROUTE_UNKNOWN))
        route = choose_route();
    return route == ROUTE_TO_MALLOC;
}

/* Without memory, the real operator runs the program's handler, or throws. */
#define NEW(symbol, parameters, arguments, allocation)                      \
    INTERPOSE(void *, symbol, parameters)                                   \
    {                                                                       \
        void *block = goes_to_malloc() ? ALLOCATE(size, allocation) : NULL; \
        if (LIKELY(block))                                                  \
            return block;                                                   \
        __typeof__(&shim_##symbol) real = NEXT(symbol);                     \
        return real ? real arguments : ALLOCATE(size, allocation);          \
    }

#define DELETE(symbol, parameters, arguments)                                     \
    INTERPOSE(void, symbol, parameters)                                           \
    {                                                                             \
        __typeof__(&shim_##symbol) real = goes_to_malloc() ? NULL : NEXT(symbol); \
        sampler_note_free(block);                                                 \
        if (real)                                                                 \
            real arguments;                                                       \
        else                                                                      \
            next.free(block);                                                     \
    }

/* `form` is w for one object and a for an array. */
#define ALL_NEWS(form)                                                                   \
    NEW(_Zn##form##m, (size_t size), (size), next.malloc(size))                          \
    NEW(_Zn##form##mRKSt9nothrow_t, (size_t size, const void *tag), (size, tag),         \
        next.malloc(size))                                                               \
    NEW(_Zn##form##mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), \
        next_aligned(alignment, size))                                                   \
    NEW(_Zn##form##mSt11align_val_tRKSt9nothrow_t,                                       \
        (size_t size, size_t alignment, const void *tag), (size, alignment, tag),        \
        next_aligned(alignment, size))

/* `form` is l for one object and a for an array. */
#define ALL_DELETES(form)                                                                     \
    DELETE(_Zd##form##Pv, (void *block), (block))                                             \
    DELETE(_Zd##form##Pvm, (void *block, size_t size), (block, size))                         \
    DELETE(_Zd##form##PvRKSt9nothrow_t, (void *block, const void *tag), (block, tag))         \
    DELETE(_Zd##form##PvSt11align_val_t, (void *block, size_t alignment), (block, alignment)) \
    DELETE(_Zd##form##PvmSt11align_val_t, (void *block, size_t size, size_t alignment),       \
           (block, size, alignment))                                                          \
    DELETE(_Zd##form##PvSt11align_val_tRKSt9nothrow_t,                                        \
           (void *block, size_t alignment, const void *tag), (block, alignment, tag))

ALL_NEWS(w)
ALL_NEWS(a)
ALL_DELETES(l)
ALL_DELETES(a)
