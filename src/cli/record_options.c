#include "cli/record_options.h"

#include "base/text.h"
#include "measure/registers.h"
#include "record/drain/thread_spec.h"

#include <strings.h>
#include <unistd.h>
#include <zstd.h>

#define RING_SIZE_LIMIT (1024 * MIB)

bool parse_frequency(void *field, const char *text, struct error *error)
{
    *(uint64_t *)field = FREQUENCY_HIGHEST;
    return text_equal(text, "max") || parse_positive_option(field, text, error);
}

bool parse_stacks(void *field, const char *text, struct error *error)
{
    return stack_options_parse(field, text, error);
}

static bool want_stacks(void *field, const char *text, struct error *error)
{
    struct stack_options *stacks = field;
    stacks->method = MAX(stacks->method, STACKS_DWARF);
    return true;
}

static bool want_no_stacks(void *field, const char *text, struct error *error)
{
    return stack_options_parse(field, "no", error);
}

static bool parse_branches(void *field, const char *text, struct error *error)
{
    return branch_filter_parse(field, text ?: "any", error);
}

static bool parse_clock(void *field, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        int clock;
    } clocks[] = {{"monotonic", CLOCK_MONOTONIC},
                  {"mono", CLOCK_MONOTONIC},
                  {"monotonic_raw", CLOCK_MONOTONIC_RAW},
                  {"raw", CLOCK_MONOTONIC_RAW},
                  {"realtime", CLOCK_REALTIME},
                  {"real", CLOCK_REALTIME},
                  {"boottime", CLOCK_BOOTTIME},
                  {"boot", CLOCK_BOOTTIME},
                  {"tai", CLOCK_TAI}};
    struct sampling_options *sampling = field;
    const char *name = text + (strncasecmp(text, "CLOCK_", 6) == 0 ? 6 : 0);
    uint64_t number = UINT64_MAX;
    bool is_number = parse_u64(text, &number);
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (is_number ? number == (uint64_t)clocks[i].clock
                      : strcasecmp(name, clocks[i].name) == 0) {
            sampling->clock = clocks[i].clock;
            return sampling->has_clock = true;
        }
    }
    return fail(error, "'%s' is none of monotonic, monotonic_raw, realtime, boottime and tai",
                text);
}

bool parse_ring_size(void *field, const char *text, struct error *error)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t size;
    if (parse_u64(text, &size))
        size = MIN(size, RING_SIZE_LIMIT) * page;
    else if (!parse_size(text, &size))
        size = 0;
    if (!size || size > RING_SIZE_LIMIT)
        return fail(error, "'%s' is neither a number of pages nor a size such as 4M, up to 1G",
                    text);
    uint64_t *rounded = field;
    for (*rounded = page; *rounded < size;)
        *rounded *= 2;
    return true;
}

static bool parse_heap(void *field, const char *text, struct error *error)
{
    struct heap_options *heap = field;
    *heap = (struct heap_options){.is_on = true};
    return !text ||
           (parse_size(text, &heap->interval) && heap->interval && heap->interval <= BIT(40)) ||
           fail(error, "'%s' is not a size from 1 to 1T, such as 64K", text);
}

static bool parse_in_range(int *value, const char *text, int highest, struct error *error)
{
    return (parse_int_option(value, text, error) && *value <= highest) ||
           fail(error, "'%s' is not a number from 0 to %d", text, highest);
}

static bool parse_level(void *field, const char *text, struct error *error)
{
    return parse_in_range(field, text ?: "6", ZSTD_maxCLevel(), error);
}

static bool parse_priority(void *field, const char *text, struct error *error)
{
    return parse_in_range(field, text, sched_get_priority_max(SCHED_FIFO), error);
}

static bool parse_registers(void *field, const char *text, struct error *error)
{
    return register_list_parse(field, text, error);
}

static bool parse_synth(void *field, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } words[] = {{"no", 0},
                 {"none", 0},
                 {"task", SYNTH_TASKS},
                 {"mmap", SYNTH_TASKS | SYNTH_MAPS},
                 {"cgroup", SYNTH_CGROUPS},
                 {"all", SYNTH_ALL}};
    unsigned *unsynthesized = field;
    char *copy = xstrdup(text);
    bool ok = true;
    *unsynthesized = SYNTH_ALL;
    for (char *rest = copy, *word; ok && (word = next_item(&rest, ","));) {
        size_t i = 0;
        while (i < COUNT_OF(words) && strcasecmp(words[i].name, word) != 0)
            i++;
        ok = i < COUNT_OF(words) ||
             fail(error, "'%s' is none of no, task, mmap, cgroup and all", word);
        *unsynthesized &= ok ? ~words[i].kinds : 0;
    }
    free(copy);
    return ok;
}

static bool parse_thread_spec(void *field, const char *text, struct error *error)
{
    return thread_spec_count(text && *text ? text : "cpu", &(struct host){0}, field, error);
}

#define FIELD(member) offsetof(struct sampling_options, member)
const struct option sampling_option_table[] = {
    OPTION('F', "freq", "HZ", frequency, parse_frequency,
           "samples a second, or `max` (default: 999; with --flight, 499; with --heap, 99)"),
    FLAG(0, "strict-freq", is_strict, "fail if the kernel does not allow that many"),
    OPTION('c', "count", "N", period, parse_positive_option, "a sample every N events instead"),
    OPTION_WITH(VALUE_NONE, 'g', NULL, NULL, stacks, want_stacks,
                "whole stacks; the default, except for tracepoints"),
    OPTION(
        0, "call-graph", "HOW", stacks, parse_stacks,
        "`dwarf`[,SIZE] unwinds a copy of the stack (default);\n`fp`[,FRAMES] follows frame pointers; `lbr`"),
    OPTION_WITH(VALUE_NONE, 0, "no-call-graph", NULL, stacks, want_no_stacks, "no stacks"),
    FLAG(0, "user-callchains", user_stacks_only, "only the part of each stack in user space"),
    FLAG(0, "kernel-callchains", kernel_stacks_only, "only the part in the kernel"),
    FLAG(0, "no-unwind", keeps_stack_bytes, "store registers and stack bytes, as perf does"),
    FLAG('R', "raw-samples", raw, "add raw data; tracepoints always have it"),
    FLAG('d', "data", addresses, "add the address and source of the data"),
    FLAG('W', "weight", weights, "add the cost of the access"),
    FLAG('P', "period", stores_period, "add the period even where it is fixed"),
    {'T', "timestamp", NULL, "add the time, which is the default", parse_ignored_option, 0,
     VALUE_NONE},
    FLAG(0, "sample-cpu", cpus, "add the CPU"),
    FLAG(0, "sample-identifier", identifiers, "add the event's id even if there is just one"),
    FLAG(0, "all-cgroups", cgroups, "add the cgroup"),
    OPTION_WITH(VALUE_ATTACHED, 0, "user-regs", "NAMES", user_registers, parse_registers,
                "add the registers of user space; ? lists them"),
    OPTION_WITH(VALUE_ATTACHED, 'I', "intr-regs", "NAMES", interrupt_registers, parse_registers,
                "add the registers at the interrupt"),
    FLAG(0, "phys-data", physical_addresses, "add the data's physical address"),
    FLAG(0, "data-page-size", data_page_sizes, "add the size of the data's page"),
    FLAG(0, "code-page-size", code_page_sizes, "add the size of the code's page"),
    OPTION_WITH(VALUE_NONE, 'b', "branch-any", NULL, branch_type, parse_branches,
                "add the last branches taken"),
    OPTION('j', "branch-filter", "KINDS", branch_type, parse_branches,
           "add the last branches of these kinds, as in any_call,u"),
    {'k', "clockid", "CLOCK", "take times from this clock, such as `monotonic`", parse_clock},
    FLAG(0, "off-cpu", waits, "also record where threads wait, and for how long"),
    OPTION_WITH(VALUE_ATTACHED, 0, "heap", "BYTES", heap, parse_heap,
                "also sample allocations, and follow them until they are freed;\n"
                "one in so many bytes, or with 1 all (default: from 1K, growing to 512K)"),
    FLAG(0, "latency", latency, "also record how many threads run, to find what is serial"),
    FLAG(0, "no-cmdlines", omits_command_lines, "store no command lines of processes"),
    FLAG(0, "switch-events", switches, "also record context switches"),
    FLAG(0, "namespaces", namespaces, "also record the namespaces of new threads"),
    FLAG('s', "stat", thread_counts, "also record each thread's counts, for report -T"),
    FLAG(0, "buildid-all", all_build_ids, "list the build ids of unsampled binaries too"),
    OPTION(
        0, "synth", "WHAT", unsynthesized, parse_synth,
        "what to store of all that was there before:\n`all` (default), `task`, `mmap`, `cgroup` or `no`"),
    {0},
};
#undef FIELD

#define FIELD(member) offsetof(struct record_settings, member)
const struct option record_output_option_table[] = {
    OPTION('o', "output", "FILE", recorder.file.path, parse_text_option,
           "where to write, or - (default: perf.data);\nan earlier file becomes FILE.old"),
    FLAG('f', "force", overwrite, "overwrite an earlier file instead"),
    FLAG('A', "append", append, "append to it instead"),
    FLAG(0, "no-clobber", no_clobber, "refuse to record instead"),
    OPTION_WITH(VALUE_ATTACHED, 'z', "compression-level", "N", recorder.file.compression_level,
                parse_level, "compress with zstd (default level: 6)"),
    OPTION(0, "region-fn", "SYMBOL", region_functions, parse_text_list_option,
           "store each call of this function as a region"),
    FLAG_OFF(0, "no-embed", recorder.embeds_names, "store no names and lines in the file"),
    FLAG(0, "no-runtime-setup", ignored, NULL),
    OPTION(0, "max-size", "SIZE", recorder.size_limit, parse_size_option, "stop at this size"),
    OPTION('m', "mmap-pages", "N", recorder.ring_size, parse_ring_size,
           "the ring of each CPU, in pages or as a size"),
    OPTION('r', "realtime", "PRIO", recorder.realtime_priority, parse_priority,
           "drain the rings under SCHED_FIFO"),
    OPTION_WITH(VALUE_ATTACHED, 0, "threads", "SPEC", recorder.drain_threads, parse_thread_spec,
                "drain with a thread for each `cpu`, `core`, `package` or `numa` node"),
    FLAG(0, "per-thread", per_thread, "as -i, except on whole CPUs"),
    FLAG(0, "dry-run", dry_run, "check the options and events, and record nothing"),
    FLAG('q', "quiet", quiet, "print only warnings and errors"),
    ACCEPTED(0, "aio", VALUE_ATTACHED),
    ACCEPTED('N', "no-buildid-cache", VALUE_NONE),
    ACCEPTED('B', "no-buildid", VALUE_NONE),
    ACCEPTED(0, "no-bpf-event", VALUE_NONE),
    ACCEPTED(0, "buildid-mmap", VALUE_NONE),
    ACCEPTED(0, "no-buffering", VALUE_NONE),
    ACCEPTED(0, "timestamp-boundary", VALUE_NONE),
    ACCEPTED(0, "proc-map-timeout", VALUE_REQUIRED),
    {0},
};
