#include "report/script/script_fields.h"

#include "base/text.h"
#include "unwind/stack.h"

#define LOCATION_FIELDS \
    (BIT(FIELD_IP) | BIT(FIELD_SYMBOL) | BIT(FIELD_SYMBOL_OFFSET) | BIT(FIELD_DSO))
#define MEMORY_FIELDS                                                                           \
    (BIT(FIELD_ADDRESS) | BIT(FIELD_DATA_SOURCE) | BIT(FIELD_WEIGHT) |                          \
     BIT(FIELD_INSTRUCTION_LATENCY) | BIT(FIELD_RETIRE_LATENCY) | BIT(FIELD_PHYSICAL_ADDRESS) | \
     BIT(FIELD_DATA_PAGE_SIZE) | BIT(FIELD_CODE_PAGE_SIZE))

static const struct {
    const char *name;
    uint64_t needs;          /* one of these bits in the sample type */
    const char *record_flag; /* that sets it */
} fields[FIELD_COUNT] = {
    [FIELD_COMM] = {"comm"},
    [FIELD_PID] = {"pid", PERF_SAMPLE_TID},
    [FIELD_TID] = {"tid", PERF_SAMPLE_TID},
    [FIELD_CPU] = {"cpu", PERF_SAMPLE_CPU, "--sample-cpu"},
    [FIELD_MISC] = {"misc"},
    [FIELD_TIME_OF_DAY] = {"tod", PERF_SAMPLE_TIME, "-T"},
    [FIELD_TIME] = {"time", PERF_SAMPLE_TIME, "-T"},
    [FIELD_PERIOD] = {"period"},
    [FIELD_EVENT] = {"event"},
    [FIELD_TRACE] = {"trace"},
    [FIELD_ADDRESS] = {"addr", PERF_SAMPLE_ADDR, "-d"},
    [FIELD_DATA_SOURCE] = {"data_src", PERF_SAMPLE_DATA_SRC, "-d"},
    [FIELD_WEIGHT] = {"weight", PERF_SAMPLE_WEIGHT_TYPE, "-W"},
    [FIELD_INSTRUCTION_LATENCY] = {"ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    [FIELD_RETIRE_LATENCY] = {"retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
    [FIELD_CGROUP] = {"cgroup", PERF_SAMPLE_CGROUP},
    [FIELD_IP] = {"ip", PERF_SAMPLE_IP},
    [FIELD_SYMBOL] = {"sym"},
    [FIELD_SYMBOL_OFFSET] = {"symoff"},
    [FIELD_DSO] = {"dso"},
    [FIELD_DSO_OFFSET] = {"dsoff"},
    [FIELD_SOURCE_LINE] = {"srcline"},
    [FIELD_INTERRUPT_REGISTERS] = {"iregs", PERF_SAMPLE_REGS_INTR},
    [FIELD_USER_REGISTERS] = {"uregs", PERF_SAMPLE_REGS_USER, "--no-unwind"},
    [FIELD_BRANCHES] = {"brstack", PERF_SAMPLE_BRANCH_STACK, "-b"},
    [FIELD_BRANCH_SYMBOLS] = {"brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b"},
    [FIELD_BRANCH_OFFSETS] = {"brstackoff", PERF_SAMPLE_BRANCH_STACK, "-b"},
    [FIELD_PHYSICAL_ADDRESS] = {"phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data"},
    [FIELD_DATA_PAGE_SIZE] = {"data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"},
    [FIELD_CODE_PAGE_SIZE] = {"code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"},
};

static bool find_field(const char *name, uint64_t *bit, struct error *error)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        *bit = BIT(i);
        if (text_equal(fields[i].name, name))
            return true;
    }
    error_set(error, 0, "uncork has no field '%s'. The fields are:", name);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        error_append(error, " %s", fields[i].name);
    return false;
}

static bool parse_change(char *list, struct field_change *change, struct error *error)
{
    change->replaces = !*trim(list);
    for (char *item; (item = next_item(&list, ","));) {
        uint64_t bit;
        bool has_sign = *item == '+' || *item == '-';
        if (!find_field(item + has_sign, &bit, error))
            return false;
        change->replaces |= !has_sign;
        *(*item == '-' ? &change->removed : &change->added) |= bit;
    }
    return true;
}

bool field_choice_parse(struct field_choice *choice, const char *text, struct error *error)
{
    static const char *const types[PERF_TYPE_MAX] = {
        "hw:", "sw:", "trace:", "cache:", "raw:", "break:"};
    size_t first = 0;
    size_t last = PERF_TYPE_MAX;
    if (strchr(text, ':')) {
        while (first < PERF_TYPE_MAX && !starts_with(text, types[first]))
            first++;
        if (first == PERF_TYPE_MAX)
            return fail(error, "the type before ':' must be hw, sw, trace, cache, raw or break");
        text += strlen(types[first]);
        last = first;
    }

    struct field_change change = {0};
    char *list = xstrdup(text);
    bool ok = parse_change(list, &change, error);
    free(list);
    for (size_t type = first; ok && type <= last; type++) {
        struct field_change *own = &choice->by_type[type];
        if (change.replaces)
            *own = change;
        own->added = (own->added | change.added) & ~change.removed;
        own->removed = (own->removed & ~change.added) | change.removed;
    }
    return ok;
}

bool field_choice_adds(const struct field_choice *choice, enum script_field field)
{
    for (size_t type = 0; type < COUNT_OF(choice->by_type); type++)
        if (choice->by_type[type].added & BIT(field))
            return true;
    return false;
}

static uint64_t fields_in(const struct perf_event_attr *attr)
{
    uint64_t present = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!fields[i].needs || attr->sample_type & fields[i].needs)
            present |= BIT(i);
    return present;
}

bool field_choice_check(const struct field_choice *choice, const struct metadata *metadata,
                        struct error *error)
{
    uint64_t asked = 0;
    uint64_t present = 0;
    vec_for_each (event, &metadata->events) {
        asked |= choice->by_type[MIN((*event)->attr.type, PERF_TYPE_MAX)].added;
        present |= fields_in(&(*event)->attr);
    }
    if (asked & BIT(FIELD_TIME_OF_DAY) && !metadata->features[FEATURE_CLOCK_DATA].data)
        return fail(error, "this recording's times cannot be told as times of day: "
                           "record with -k monotonic");
    if (!(asked & ~present))
        return true;
    int missing = __builtin_ctzll(asked & ~present);
    /* BOLT asks every recording for addresses, and goes on only after these very words of perf's.
     */
    if (missing == FIELD_ADDRESS && metadata->events.count)
        return fail(
            error,
            "Samples for '%s' event do not have ADDR attribute set. Cannot print 'addr' field.\n"
            "To get it, record with -d.",
            metadata->events.items[0]->name);
    error_set(error, 0, "the samples of this recording have no '%s' field", fields[missing].name);
    if (fields[missing].record_flag)
        error_append(error, ": record with %s", fields[missing].record_flag);
    return false;
}

uint64_t field_choice_for(const struct field_choice *choice, const struct perf_event_attr *attr,
                          bool with_stacks)
{
    uint64_t usual =
        BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_EVENT);
    if (attr->type == PERF_TYPE_TRACEPOINT)
        usual |= BIT(FIELD_TRACE) | (with_stacks && attr_has_stacks(attr) ? LOCATION_FIELDS : 0);
    else
        usual |=
            BIT(FIELD_PERIOD) | LOCATION_FIELDS | (attr->type == PERF_TYPE_RAW ? MEMORY_FIELDS : 0);

    const struct field_change *change = &choice->by_type[MIN(attr->type, PERF_TYPE_MAX)];
    uint64_t chosen = ((change->replaces ? 0 : usual) | change->added) & ~change->removed;
    if (chosen & BIT(FIELD_DSO_OFFSET))
        chosen |= BIT(FIELD_DSO);
    return chosen & fields_in(attr);
}
