/* Which methods run at a place in compiled code. A PcDesc gives, for one address, a chain of
 * scopes: the innermost inlined method, and each caller up to the one that was compiled. */
#pragma once

#include "runtimes/hotspot/blobs.h"
#include "runtimes/hotspot/methods.h"

/* Whether a PcDesc has exactly this address, as every call of a method and every safepoint does. */
bool scopes_describe(const struct jvm *jvm, const struct blob *nmethod, uint64_t pc);
/* Whether one has a lower address. */
bool scopes_precede(const struct jvm *jvm, const struct blob *nmethod, uint64_t pc);
/* Adds their lines to the frame. Adds nothing if it fails. */
bool scopes_add_lines(struct methods *methods, const struct jvm *jvm, struct blob *nmethod,
                      uint64_t pc, const struct generated_frame *frame);
