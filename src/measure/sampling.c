#include "measure/sampling.h"

#include "arch/arch.h"
#include "base/text.h"
#include "events/open.h"
#include "host/privileges.h"
#include "host/tracefs.h"
#include "perfdata/heap_log.h"
#include "perfdata/wait.h"
#include "unwind/stack.h"

#include <inttypes.h>
#include <strings.h>
#include <time.h>

/* What perf copies, and as much as a file can bear for every sample. */
#define STORED_STACK_SIZE 8192
/* The kernel lets a stack copy fill its record, and only then adds the registers of -I. */
#define STACK_COPY_BEFORE_REGISTERS (48 * KIB)
#define STACK_BYTES (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

bool stack_options_parse(struct stack_options *stacks, const char *text, struct error *error)
{
    static const char *const names[] = {[STACKS_NONE] = "no",
                                        [STACKS_DWARF] = "dwarf",
                                        [STACKS_FRAME_POINTERS] = "fp",
                                        [STACKS_BRANCHES] = "lbr"};
    const char *comma = strchrnul(text, ',');
    *stacks = (struct stack_options){0};
    for (enum stack_method method = STACKS_NONE; method < COUNT_OF(names); method++)
        if (starts_with(text, names[method]) && text + strlen(names[method]) == comma)
            stacks->method = method;
    if (!stacks->method)
        return fail(error, "'%s' is none of dwarf[,SIZE], fp[,FRAMES], lbr and no", text);
    if (*comma && (!parse_size(comma + 1, &stacks->limit) || !stacks->limit ||
                   stacks->limit > STACK_COPY_LIMIT))
        return fail(error, "'%s' is not a number from 1 to %d", comma + 1, STACK_COPY_LIMIT);
    return true;
}

bool branch_filter_parse(uint64_t *type, const char *text, struct error *error)
{
    /* By their bits in branch_sample_type. */
    static const char *const names[] = {"u",         "k",         "hv",       "any",   "any_call",
                                        "any_ret",   "ind_call",  "abort_tx", "in_tx", "no_tx",
                                        "cond",      "stack",     "ind_jmp",  "call",  "no_flags",
                                        "no_cycles", "save_type", "hw_index", "priv",  "counter"};
    char *copy = xstrdup(text);
    bool ok = true;
    for (char *rest = copy, *item; ok && (item = next_item(&rest, ","));) {
        size_t bit = 0;
        while (bit < COUNT_OF(names) && strcasecmp(names[bit], item) != 0)
            bit++;
        *type |= BIT(bit);
        ok =
            bit < COUNT_OF(names) || fail(error, "'%s' is no kind of branch. The kinds are:", item);
    }
    for (size_t bit = 0; !ok && bit < COUNT_OF(names); bit++)
        error_append(error, " %s", names[bit]);
    if (!(*type & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
        *type |= PERF_SAMPLE_BRANCH_ANY;
    free(copy);
    return ok;
}

/* Returns 0 on failure. */
static uint64_t choose_frequency(const struct sampling_options *options, const struct host *host,
                                 const struct notes *notes, struct error *error)
{
    uint64_t wanted = options->frequency
                          ?: options->heap.is_on ? HEAP_FREQUENCY
                         : options->is_sparing   ? SPARING_FREQUENCY
                                                 : USUAL_FREQUENCY;
    uint64_t limit =
        (uint64_t)host_read_number(host, 100000, "/proc/sys/kernel/perf_event_max_sample_rate");
    if (wanted <= limit || wanted == FREQUENCY_HIGHEST)
        return MAX(MIN(wanted, limit), 1);
    if (options->is_strict && !options->period) {
        error_set(error, 0, "%" PRIu64 " Hz is above kernel.perf_event_max_sample_rate", wanted);
        error_add_remedy(error, "give -F %" PRIu64 " or less, or leave out --strict-freq", limit);
        return 0;
    }
    note(notes, "sampling at %" PRIu64 " Hz, which is kernel.perf_event_max_sample_rate", limit);
    return MAX(limit, 1);
}

static void set_rate(struct event *event, const struct sampling_options *options,
                     uint64_t frequency)
{
    struct perf_event_attr *attr = &event->attr;
    if (!(event->given & GIVEN_PERIOD) &&
        (options->period || options->frequency || !attr->sample_period)) {
        attr->freq = !options->period;
        attr->sample_period = options->period ?: frequency;
    }
    /* Asked for the period, the kernel samples every hit of a software event, whatever the period.
     */
    if (attr->freq || (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
        attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static bool set_stacks(struct event *event, const struct sampling_options *options,
                       struct error *error)
{
    struct perf_event_attr *attr = &event->attr;
    struct stack_options stacks = options->stacks;
    if (event->given & GIVEN_CALL_GRAPH && !stack_options_parse(&stacks, event->call_graph, error))
        return false;
    if (event->given & GIVEN_STACK_SIZE)
        stacks.limit = MIN(event->stack_size, STACK_COPY_LIMIT);
    if (stacks.method == STACKS_USUAL && attr->type == PERF_TYPE_TRACEPOINT &&
        !options->keeps_stack_bytes)
        stacks.method = STACKS_NONE;
    else if (stacks.method == STACKS_USUAL)
        /* An overwrite ring would hold only a handful of stack copies. */
        stacks.method = arch_of_host() && (!attr->write_backward || options->keeps_stack_bytes)
                            ? STACKS_DWARF
                            : STACKS_FRAME_POINTERS;

    if (options->kernel_stacks_only && stacks.method == STACKS_DWARF)
        stacks = (struct stack_options){.method = STACKS_FRAME_POINTERS};

    if (stacks.method != STACKS_NONE) {
        attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attr->exclude_callchain_kernel |= options->user_stacks_only;
        attr->exclude_callchain_user |= options->kernel_stacks_only;
    }
    /* They are not stored, but lead a reader to the frames of Node. */
    const struct arch *arch = arch_of_host();
    if (stacks.method == STACKS_FRAME_POINTERS && arch && !attr->exclude_callchain_user) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER;
        attr->sample_regs_user |= arch_mask_of(arch, arch->sp) | arch_mask_of(arch, arch->fp) |
                                  arch_mask_of(arch, arch->pc);
    }
    if (stacks.method == STACKS_FRAME_POINTERS && !(event->given & GIVEN_MAX_STACK)) {
        attr->sample_max_stack = (uint16_t)stacks.limit;
    } else if (stacks.method == STACKS_BRANCHES) {
        attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
                                   PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_NO_FLAGS;
    } else if (stacks.method == STACKS_DWARF) {
        if (!arch_of_host())
            return fail(error, "uncork cannot unwind on this processor: use --call-graph fp");
        uint64_t usual = options->keeps_stack_bytes ? STORED_STACK_SIZE : STACK_COPY_LIMIT;
        attr->sample_type |= STACK_BYTES;
        attr->sample_regs_user |= arch_unwind_mask(arch_of_host());
        attr->sample_stack_user = (uint32_t)ALIGN_UP(stacks.limit ?: usual, 8);
        if (options->interrupt_registers)
            attr->sample_stack_user = MIN(attr->sample_stack_user, STACK_COPY_BEFORE_REGISTERS);
        attr->exclude_callchain_user = 1;
    }
    return true;
}

static uint64_t optional_fields(const struct sampling_options *options)
{
    return (options->raw ? PERF_SAMPLE_RAW : 0) |
           (options->addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
           (options->weights ? PERF_SAMPLE_WEIGHT_STRUCT : 0) |
           (options->physical_addresses ? PERF_SAMPLE_PHYS_ADDR : 0) |
           (options->data_page_sizes ? PERF_SAMPLE_DATA_PAGE_SIZE : 0) |
           (options->code_page_sizes ? PERF_SAMPLE_CODE_PAGE_SIZE : 0) |
           (options->cgroups ? PERF_SAMPLE_CGROUP : 0) |
           (options->user_registers ? PERF_SAMPLE_REGS_USER : 0) |
           (options->interrupt_registers ? PERF_SAMPLE_REGS_INTR : 0) |
           (options->branch_type ? PERF_SAMPLE_BRANCH_STACK : 0);
}

static void set_fields(struct perf_event_attr *attr, const struct sampling_options *options)
{
    attr->sample_type |= optional_fields(options);
    if (attr->type == PERF_TYPE_TRACEPOINT)
        attr->sample_type |= PERF_SAMPLE_RAW;
    attr->branch_sample_type = attr->branch_sample_type ?: options->branch_type;
    attr->sample_regs_user = options->user_registers;
    attr->sample_regs_intr = options->interrupt_registers;
    attr->inherit_stat = options->thread_counts;
    if (options->thread_counts)
        attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
}

/* With :S, a group's leader alone samples, and reads all the members. */
static void set_group_reading(const struct event_list *events, struct event *event)
{
    if (!events->all.items[event->leader].sample_read)
        return;
    event->attr.sample_type |= PERF_SAMPLE_READ;
    if (event_group_size(events, event) > 1)
        event->attr.read_format |= PERF_FORMAT_GROUP;
    if (!event_leads(events, event))
        event->attr.sample_period = event->attr.freq = 0;
}

/* A sample at each switch gives the stack, if this user may have it; the records give the times. */
static bool add_waits(struct event_list *events, const struct sampling_options *options,
                      bool cpu_wide, struct error *error)
{
    if (cpu_wide || !arch_of_host())
        return fail(
            error,
            cpu_wide
                ? "--off-cpu follows threads: give a command, -p, -t or -u, without -a, -C or -G"
                : "--off-cpu needs unwinding, which uncork cannot do on this processor");
    struct event *event =
        event_list_add(events, WAIT_EVENT_NAME, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    event->implicit = true;
    event->given = GIVEN_NAME;
    event->attr.sample_period = event->attr.context_switch = 1;
    event->attr.sample_type = PERF_SAMPLE_PERIOD;
    struct sampling_options unwinding = {
        .user_stacks_only = options->user_stacks_only,
        .stacks = {.method = STACKS_DWARF,
                   .limit = options->stacks.method == STACKS_DWARF ? options->stacks.limit : 0}};
    return set_stacks(event, &unwinding, error);
}

/* Tells who ends each wait, if this user may know. */
static void add_wakers(struct event_list *events, const struct host *host)
{
    struct tracefs tracefs;
    struct error none;
    int64_t id = privileges_read(host).perfmon && tracefs_find_or_mount(&tracefs, host, &none)
                     ? tracefs_id(&tracefs, WAKING_TRACEPOINT)
                     : -1;
    if (id < 0)
        return;
    struct event *event =
        event_list_add(events, WAKING_TRACEPOINT, PERF_TYPE_TRACEPOINT, (uint64_t)id);
    event->implicit = true;
    event->tracepoint = WAKING_TRACEPOINT;
    /* Not in a hard or soft interrupt, which runs on whichever thread it meets. */
    event->filter = "!(common_flags & 24)";
    event->attr.sample_period = 1;
    event->attr.sample_type = PERF_SAMPLE_RAW;
}

static bool is_added_as(const struct event *event, const char *name)
{
    return event->implicit && starts_with(event->name, name);
}

bool event_samples_waits(const struct event *event)
{
    return is_added_as(event, WAIT_EVENT_NAME);
}

bool event_samples_wakers(const struct event *event)
{
    return is_added_as(event, WAKING_TRACEPOINT);
}

/* The kernel only gives it an id. Its samples come from sources/heap/heap_source.h. */
static void add_heap(struct event_list *events)
{
    struct event *event =
        event_list_add(events, HEAP_EVENT_NAME, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    event->implicit = true;
    event->given = GIVEN_NAME;
    event->attr = dummy_attr();
    event->attr.sample_period = 1;
    event->attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
}

static void add_tracker(struct event_list *events, const struct sampling_options *options,
                        bool cpu_wide)
{
    struct event *tracker =
        event_list_add(events, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    struct perf_event_attr *attr = &tracker->attr;
    tracker->always_on = tracker->implicit = true;
    *attr = dummy_attr();
    attr->sample_period = 1;
    attr->mmap = attr->mmap2 = attr->build_id = attr->comm = attr->comm_exec = attr->task = 1;
    /* perf's unwinder finds where a binary starts from its other segments. */
    attr->mmap_data = options->addresses || options->keeps_stack_bytes;
    attr->namespaces = options->namespaces;
    attr->cgroup = options->cgroups;
    attr->ksymbol = cpu_wide;
}

bool sampling_configure(struct event_list *events, const struct sampling_options *options,
                        bool cpu_wide, const struct host *host, const struct notes *notes,
                        struct error *error)
{
    uint64_t frequency = choose_frequency(options, host, notes, error);
    if (!frequency)
        return false;
    bool needs_ids =
        events->all.count > 1 || options->waits || options->heap.is_on || options->identifiers;
    /* All events share these, so any record's sample id can be read before its event is known. */
    uint64_t common = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                      (needs_ids ? PERF_SAMPLE_IDENTIFIER : 0);
    vec_for_each (event, &events->all) {
        bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
        if (!(event->given & GIVEN_OVERWRITE))
            event->attr.write_backward = options->overwrites;
        if (is_tracepoint || options->raw || options->cpus || cpu_wide || event->cpu_wide)
            common |= PERF_SAMPLE_CPU;
        set_fields(&event->attr, options);
        set_rate(event, options, frequency);
        set_group_reading(events, event);
        if (!set_stacks(event, options, error))
            return false;
    }
    events->all.items->attr.context_switch = options->switches || options->latency;

    if (options->heap.is_on)
        add_heap(events);
    if (options->waits && !add_waits(events, options, cpu_wide, error))
        return false;
    if (options->waits)
        add_wakers(events, host);
    add_tracker(events, options, cpu_wide);
    vec_for_each (event, &events->all) {
        event->attr.sample_type |= common;
        event->attr.sample_id_all = 1;
        event->attr.read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
        /* Unlike the kernel's own choice, this is a clock that regions can be timed by. */
        event->attr.use_clockid = 1;
        event->attr.clockid = options->has_clock ? options->clock : CLOCK_MONOTONIC;
    }
    return true;
}

struct perf_event_attr sampling_stored_attr(const struct event_list *events,
                                            const struct event *event,
                                            const struct sampling_options *options)
{
    struct perf_event_attr attr = event->attr;
    bool is_wait = event_samples_waits(event);
    if (is_wait) {
        attr.config = PERF_COUNT_SW_BPF_OUTPUT;
        attr.context_switch = 0;
        attr.sample_type |= PERF_SAMPLE_AUX;
    }
    if (attr.sample_type & PERF_SAMPLE_STACK_USER && (!options->keeps_stack_bytes || is_wait)) {
        attr.sample_regs_user = is_wait ? 0 : options->user_registers;
        attr.sample_type &=
            ~(uint64_t)(attr.sample_regs_user ? PERF_SAMPLE_STACK_USER : STACK_BYTES);
        attr.sample_stack_user = attr.exclude_callchain_user = 0;
        attr.sample_max_stack = UNWOUND_MAX_STACK;
    } else if (!(attr.sample_type & PERF_SAMPLE_STACK_USER)) {
        attr.sample_regs_user = is_wait ? 0 : attr.sample_regs_user & options->user_registers;
        attr.sample_type &= ~(uint64_t)(attr.sample_regs_user ? 0 : PERF_SAMPLE_REGS_USER);
    }
    if (is_added_as(event, HEAP_EVENT_NAME)) {
        attr.config = PERF_COUNT_SW_BPF_OUTPUT;
        attr.sample_type ^= PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_CALLCHAIN;
        attr.sample_max_stack = UNWOUND_MAX_STACK;
    }
    attr.write_backward = 0;
    if (options->stores_period)
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    if (event == events->all.items) {
        const struct perf_event_attr *tracker = &tracker_of(events)->attr;
        attr.mmap = attr.mmap2 = attr.build_id = attr.comm = attr.comm_exec = attr.task = 1;
        attr.mmap_data = tracker->mmap_data;
        attr.namespaces = tracker->namespaces;
        attr.cgroup = tracker->cgroup;
        attr.ksymbol = tracker->ksymbol;
    }
    return attr;
}
