/* Turns a profile's frames into sites: functions and inlined calls. A view says which sites are the
 * same to it, and the stacks that then look alike become one. */
#pragma once

#include "profile/profile.h"

/* Has no padding, so its bytes can be a key. */
struct site {
    const struct binary *binary;     /* or NULL */
    const struct frame_label *label; /* NULL for code */
    /* Its display name; or NULL, and then `offset` is all there is. The second is for a view that
     * does not show the binary, in which another may have a function of that name. */
    const char *function, *unique_name;
    const struct source_frame *source; /* has the function's identity */
    uint64_t offset;
    const char *file; /* or NULL */
    uint32_t line;
    uint16_t is_inlined, in_kernel;
};

/* Returns the view's number for a site. */
typedef uint32_t site_numberer(void *context, const struct site *site);

/* Looks up the names of all frames, and gives their functions display names. */
void profile_name_functions(const struct profile *profile);
/* After that: a frame's site at a level of its names, where 0 is the innermost. */
struct site site_at(const struct profile *profile, uint32_t frame, uint32_t level);

/* The numbers of frame i, outermost first, lie from starts[i] up to starts[i + 1]. */
struct frame_sites {
    u32_vec numbers, starts;
};

struct frame_sites frame_sites_find(const struct profile *profile, site_numberer *number,
                                    void *context);
/* Returns the stack that has a frame's sites on top of `stack`. */
uint32_t frame_sites_push(const struct frame_sites *sites, uint32_t frame,
                          struct stack_table *table, uint32_t stack);
void frame_sites_free(struct frame_sites *sites);

struct site_stacks {
    struct frame_sites frames;
    struct stack_table table; /* of the view's numbers */
    u32_vec by_stack;         /* a stack of the profile -> the one here */
};

void site_stacks_build(struct site_stacks *stacks, const struct profile *profile,
                       site_numberer *number, void *context);
void site_stacks_free(struct site_stacks *stacks);

/* The function that holds a frame's code, with the line that ran. */
struct site site_of_leaf(const struct profile *profile, uint32_t frame);
/* "[unknown]" if it has none. */
const char *site_binary_name(const struct site *site);
/* What stands for a site without a function: "[libc.so.6]". The caller frees it. */
char *nameless_site_label(const struct site *site);
