#include "probes/plan.h"

#include "base/io.h"

#include <linux/hw_breakpoint.h>

#define BREAKPOINTS 4
#define X86_PUSH 0x50 /* plus the register */
#define X86_REX_B 0x41

static bool returns_at_once(const struct found_function *function)
{
    return function->exits.count && function->exits.items[0] == function->entry;
}

static void note_bare_calls(const struct notes *notes, const struct found_function *function,
                            const char *why)
{
    note(notes,
         "warning: only the calls of %s are counted, with no durations, counts or samples: %s",
         function->name, why);
}

static void add_breakpoint(struct probe_plan *plan, const struct found_function *function,
                           uint64_t place, enum hit_kind kind)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_BREAKPOINT,
        .bp_type = HW_BREAKPOINT_X,
        .bp_addr = function->load_bias + place,
        .bp_len = function->return_pops ? sizeof(long) : 4, /* what x86 and arm64 insist on */
    };
    vec_push(&plan->probes, (struct probe){attr, kind, function->name});
}

static bool plan_breakpoints(struct probe_plan *plan, const struct function_search *functions,
                             const struct notes *notes, struct error *error)
{
    if (functions->found.count > BREAKPOINTS)
        return fail(error,
                    "--region-fn names %zu functions, overloads and copies, and there are %d "
                    "hardware breakpoints: name fewer, or run as root",
                    functions->found.count, BREAKPOINTS);
    size_t spare = BREAKPOINTS - functions->found.count;
    vec_for_each (function, &functions->found) {
        if (returns_at_once(function)) {
            add_breakpoint(plan, function, function->entry, HIT_WHOLE_CALL);
        } else if (function->unknown_exits || function->exits.count > spare) {
            add_breakpoint(plan, function, function->entry, HIT_BARE_CALL);
            note_bare_calls(
                notes, function,
                function->unknown_exits
                    ?: "it has more exits than there are hardware breakpoints, a limit that root does not have");
        } else {
            add_breakpoint(plan, function, function->entry, HIT_ENTRY);
            vec_for_each (exit, &function->exits)
                add_breakpoint(plan, function, *exit, HIT_EXIT);
            spare -= function->exits.count;
        }
    }
    return true;
}

static bool starts_with_push(const struct found_function *function)
{
    uint8_t code[2] = {0};
    pread_most(function->file, code, sizeof code, function->entry);
    uint8_t opcode = code[code[0] == X86_REX_B];
    return function->return_pops && (opcode & ~7) == X86_PUSH;
}

static bool add_uprobe(struct probe_plan *plan, const struct found_function *function,
                       enum hit_kind kind)
{
    bool on_return = kind == HIT_EXIT && function->unknown_exits;
    bool at_exits = kind == HIT_EXIT && !on_return;
    int64_t id = uprobes_define(&plan->uprobes, function->file,
                                at_exits ? function->exits.items : &function->entry,
                                at_exits ? function->exits.count : 1, on_return);
    vec_push(&plan->probes, (struct probe){{.type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id},
                                           kind,
                                           function->name,
                                           on_return ? function->return_pops : 0});
    vec_last(&plan->probes).is_on_push = !at_exits && starts_with_push(function);
    return id >= 0;
}

/* A probe on the return replaces the return address. That hides the callers from unwinding, and
 * crashes a program that unwinds itself, so probes on the exits come first. */
static bool plan_uprobes(struct probe_plan *plan, const struct found_function *function,
                         const struct notes *notes)
{
    if (returns_at_once(function))
        return add_uprobe(plan, function, HIT_WHOLE_CALL);
    if (function->unknown_exits && function->walks_its_stack) {
        note_bare_calls(notes, function, function->unknown_exits);
        return add_uprobe(plan, function, HIT_BARE_CALL);
    }
    return add_uprobe(plan, function, HIT_ENTRY) && add_uprobe(plan, function, HIT_EXIT);
}

bool probe_plan_make(struct probe_plan *plan, const struct function_search *functions,
                     const struct notes *notes, struct error *error)
{
    *plan = (struct probe_plan){0};
    plan->uses_uprobes = uprobes_open(&plan->uprobes);
    if (!plan->uses_uprobes)
        return plan_breakpoints(plan, functions, notes, error);
    vec_for_each (function, &functions->found)
        if (!plan_uprobes(plan, function, notes))
            return fail_errno(error, "cannot put a uprobe on %s", function->name);
    return true;
}

void probe_plan_free(struct probe_plan *plan)
{
    uprobes_close(&plan->uprobes);
    vec_free(&plan->probes);
}
