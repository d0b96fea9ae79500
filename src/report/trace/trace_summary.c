#include "report/trace/trace_summary.h"

#include "base/clock.h"
#include "base/escape.h"

#include <inttypes.h>

struct call_totals *trace_summary_of(struct trace_summary *summary, const char *name)
{
    uint32_t id = intern_text_id(&summary->names, name);
    struct call_totals *totals = vec_slot(&summary->calls, id);
    totals->name = interned(&summary->names, id);
    return totals;
}

void call_totals_add_duration(struct call_totals *totals, uint64_t duration_ns)
{
    totals->least_ns = totals->timed_calls++ ? MIN(totals->least_ns, duration_ns) : duration_ns;
    totals->most_ns = MAX(totals->most_ns, duration_ns);
    totals->total_ns += duration_ns;
}

static int compare_longest_first(const void *left, const void *right)
{
    const struct call_totals *a = left;
    const struct call_totals *b = right;
    return COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

void print_trace_summary(struct output *out, struct trace_summary *summary)
{
    vec_sort(&summary->calls, compare_longest_first);
    put_text(out,
             "\n Summary of events:\n\n"
             "   syscall               calls errors     total       min       avg       max\n"
             "                                         (msec)    (msec)    (msec)    (msec)\n"
             "   ------------------ -------- ------ --------- --------- --------- ---------\n");
    vec_for_each (call, &summary->calls) {
        put_text(out, "   ");
        put_name(out, call->name, -18);
        put_format(out, " %8" PRIu64 " %6" PRIu64, call->calls, call->errors);
        uint64_t times[] = {call->total_ns, call->least_ns,
                            call->total_ns / MAX(call->timed_calls, 1), call->most_ns};
        for (size_t i = 0; i < COUNT_OF(times) && call->timed_calls; i++)
            put_format(out, " %9.3f", (double)times[i] / NS_PER_MS);
        put_char(out, '\n');
    }
}

void trace_summary_free(struct trace_summary *summary)
{
    interner_free(&summary->names);
    vec_free(&summary->calls);
}
