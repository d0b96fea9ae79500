/* The last part of each step out of a frame: the caller is taken only if its address is one that
 * generated code returns to. This and the files that use it know x86-64 alone. */
#pragma once

#include "runtimes/hotspot/process.h"

#define WORD sizeof(uint64_t)

/* As DWARF numbers them. */
enum { RAX = 0, RBX = 3, RDI = 5, RBP = 6, RSP = 7, R11 = 11, R13 = 13, RIP = 16 };

/* A member that is not known is 0. */
struct caller {
    uint64_t pc, sp, fp;
};

/* These two give 0 for what is not known. */
uint64_t register_value(const struct machine *machine, unsigned number);
uint64_t stack_word(struct machine *machine, uint64_t address);

/* Of a frame that has taken no stack. */
struct caller caller_on_top(struct machine *machine);
/* Of one whose caller's stack starts at `end`, with the return address and %rbp just below. */
struct caller caller_below(struct machine *machine, uint64_t end);
/* Of one that keeps %rbp at those two. */
struct caller caller_by_frame_pointer(struct machine *machine);

/* Where the call that ends at `pc` leads; 0 if there is none, or it does not show. */
uint64_t call_target(struct hotspot_process *process, uint64_t pc);

/* These make the registers the caller's. The first ends the life of any blob that was found. */
bool return_to_generated(struct hotspot_process *process, struct machine *machine,
                         struct caller caller);
bool return_to_native(const struct hotspot_process *process, struct machine *machine,
                      struct caller caller);
