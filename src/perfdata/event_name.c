#include "perfdata/event_name.h"

#include "base/output.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#define PICK(names, index, fallback) ((index) < COUNT_OF(names) ? (names)[index] : (fallback))

static void put_cache_event(struct output *out, uint64_t config)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const accesses[] = {"loads", "stores", "prefetches"};
    static const char *const misses[] = {"load-misses", "store-misses", "prefetch-misses"};
    uint8_t operation = (uint8_t)(config >> 8);
    put_format(out, "%s-%s", PICK(caches, config & 0xff, "unknown"),
               config >> 16 & 0xff ? PICK(misses, operation, "unknown")
                                   : PICK(accesses, operation, "unknown"));
}

static void put_plain_name(struct output *out, const struct perf_event_attr *attr)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
        put_text(out, PICK(hardware, attr->config & PERF_HW_EVENT_MASK, "unknown-hardware"));
        break;
    case PERF_TYPE_SOFTWARE:
        put_text(out, PICK(software, attr->config, "unknown-software"));
        break;
    case PERF_TYPE_HW_CACHE:
        put_cache_event(out, attr->config);
        break;
    case PERF_TYPE_BREAKPOINT:
        put_format(out, "mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
                   attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
                   attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
                   attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
        break;
    default:
        put_format(out, "raw 0x%" PRIx64, (uint64_t)attr->config);
    }
}

static void put_modifiers(struct output *out, const struct perf_event_attr *attr)
{
    bool narrowed = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (narrowed)
        put_format(out, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
                   attr->exclude_hv ? "" : "h");
    put_repeated(out, 'p', attr->precise_ip);
    if (attr->exclude_host || attr->exclude_guest == (narrowed || attr->precise_ip))
        put_format(out, "%s%s", attr->exclude_host ? "" : "H", attr->exclude_guest ? "" : "G");
}

const char *derive_event_name(const struct perf_event_attr *attr, struct arena *arena)
{
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return "unknown tracepoint";
    if (attr->type >= PERF_TYPE_MAX)
        return arena_printf(arena, "unknown attr type: %u", attr->type);

    struct output out = output_to_memory();
    put_plain_name(&out, attr);
    put_char(&out, ':');
    size_t plain_size = out.buffer.count;
    put_modifiers(&out, attr);
    const char *name = arena_strndup(arena, (const char *)out.buffer.items,
                                     out.buffer.count - (out.buffer.count == plain_size));
    vec_free(&out.buffer);
    return name;
}
