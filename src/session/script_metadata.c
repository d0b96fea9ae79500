#include "session/script_metadata.h"

#include "base/text.h"
#include "perfdata/feature.h"
#include "perfdata/wait.h"
#include "records/record.h"

#define EVENT_LIMIT 10000
#define EVENT_PREFIX "# event : name = "
#define UNNAMED_EVENT "unknown"

/* What the samples of one event have shown. */
struct event_facts {
    unsigned fields;
    bool has_stacks;
    uint64_t frequency;
    uint32_t rank; /* among those that --header lists, from 1 */
};

typedef VEC(struct event_facts) event_facts_vec;

uint32_t script_event_of(struct script_events *events, const struct script_head *head)
{
    return head->event.size ? intern(&events->names, head->event.data, head->event.size)
                            : intern_text_id(&events->names, UNNAMED_EVENT);
}

static void load_command_line(struct metadata *metadata, const char *text)
{
    byte_vec content = {0};
    uint32_t count = 0;
    char *copy = xstrdup(text);
    pack_u32(&content, count);
    for (char *rest = copy, *word; (word = next_item(&rest, " ")); count++)
        feature_pack_text(&content, word);
    memcpy(content.items, &count, sizeof count);
    feature_load(metadata, FEATURE_COMMAND_LINE, packed(&content));
    vec_free(&content);
    free(copy);
}

static void load_comment(struct metadata *metadata, const char *line)
{
    static const struct {
        const char *prefix;
        enum feature id;
    } texts[] = {
        {"# hostname : ", FEATURE_HOSTNAME},       {"# os release : ", FEATURE_OS_RELEASE},
        {"# perf version : ", FEATURE_VERSION},    {"# arch : ", FEATURE_ARCH},
        {"# cpudesc : ", FEATURE_CPU_DESCRIPTION}, {"# cpuid : ", FEATURE_CPU_ID},
        {"# cmdline : ", FEATURE_COMMAND_LINE},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!starts_with(line, texts[i].prefix) || metadata->features[texts[i].id].data)
            continue;
        char *value = xstrdup(line + strlen(texts[i].prefix));
        if (texts[i].id == FEATURE_COMMAND_LINE)
            load_command_line(metadata, value);
        else
            feature_store_text(metadata, texts[i].id, trim(value));
        free(value);
    }
}

/* "cycles:P, , id = { 1, 2 }, …, { sample_period, sample_freq } = 4000, …, freq = 1, …" */
static void load_event(const char *text, struct script_events *events, event_facts_vec *facts,
                       uint32_t rank)
{
    static const char rate_field[] = "sample_freq } = ";
    size_t length = (size_t)((strstr(text, ", ") ?: strchr(text, 0)) - text);
    if (!is_interned(&events->names, text, length))
        return;
    struct event_facts *event = &facts->items[intern(&events->names, text, length)];
    const char *rate = strstr(text, rate_field);
    event->rank = event->rank ?: rank;
    if (rate && strstr(rate, ", freq = 1"))
        event->frequency = strtoull(rate + strlen(rate_field), NULL, 10);
}

static void load_header(struct metadata *metadata, struct script_events *events,
                        event_facts_vec *facts, const struct lines *lines, size_t first_sample)
{
    uint32_t rank = 0;
    for (struct line_cursor line = lines_start(lines); line.text && line.number < first_sample;
         line_advance(&line)) {
        if (starts_with(line.text, EVENT_PREFIX))
            load_event(line.text + strlen(EVENT_PREFIX), events, facts, ++rank);
        else
            load_comment(metadata, line.text);
    }
}

/* "cycles" is also "cycles:u", "cycles/freq=99/" and "cpu_core/cycles/". */
static bool has_term(const char *name, const char *term)
{
    const char *found = strstr(name, term);
    return found && (found == name || found[-1] == '/') && strchr(":/,", found[strlen(term)]);
}

/* Views need to know only which events tell time, and which saw the kernel. */
static struct perf_event_attr attr_for(const char *name, const struct event_facts *facts)
{
    static const struct {
        const char *name;
        uint32_t type, config;
    } known[] = {
        {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
        {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
        {WAIT_EVENT_NAME, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT},
        {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
        {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    };
    struct bytes text = {(const uint8_t *)name, strlen(name)};
    const char *modifiers = strrchr(name, '/') ?: name + event_base_length(text);
    struct perf_event_attr attr = {
        .type = event_is_tracepoint(text) ? PERF_TYPE_TRACEPOINT : PERF_TYPE_MAX,
        .sample_freq = facts->frequency,
        .freq = facts->frequency > 0,
        .exclude_kernel = strchr(modifiers, 'u') && !strchr(modifiers, 'k'),
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                       (facts->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0) |
                       (facts->fields & HEAD_TID ? PERF_SAMPLE_TID : 0) |
                       (facts->fields & HEAD_CPU ? PERF_SAMPLE_CPU : 0) |
                       (facts->fields & HEAD_TIME ? PERF_SAMPLE_TIME : 0),
    };
    /* Without its periods, a clock only counts samples. */
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (has_term(name, known[i].name) &&
            (facts->fields & HEAD_PERIOD || known[i].type == PERF_TYPE_HARDWARE)) {
            attr.type = known[i].type;
            attr.config = known[i].config;
        }
    }
    return attr;
}

/* Events are numbered as the header lists them, for some views show only the first. */
static void add_events(struct metadata *metadata, struct script_events *events,
                       const event_facts_vec *facts)
{
    u64_vec order = {0};
    for (uint32_t i = 0; i < facts->count; i++)
        vec_push(&order, key_pair(facts->items[i].rank - 1, i));
    vec_sort(&order, compare_u64);
    struct interner names = {0};
    vec_for_each (key, &order) {
        const char *name = interned(&events->names, (uint32_t)*key);
        struct perf_event_attr attr = attr_for(name, &facts->items[(uint32_t)*key]);
        metadata_add_event(metadata, &attr, intern_text(&names, name));
    }
    interner_free(&events->names);
    events->names = names;
    vec_free(&order);
}

bool script_describe(struct metadata *metadata, struct script_events *events,
                     struct script_layout *layout, const struct lines *lines, const char *name,
                     struct error *error)
{
    struct script_input input = script_input_over(lines, *layout);
    event_facts_vec facts = {0};
    uint64_t times[2] = {0};
    size_t first_sample = 0;
    while (facts.count <= EVENT_LIMIT && script_next(&input)) {
        const struct script_head *head = &input.head;
        uint32_t number = script_event_of(events, head);
        struct event_facts *event = vec_slot(&facts, number);
        event->fields |= head->fields;
        event->has_stacks |= input.has_stack;
        events->has_periods |= head->fields & HEAD_PERIOD;
        events->has_pids |= head->fields & HEAD_PID;
        layout->has_ids &= (head->fields & HEAD_TID) != 0;
        first_sample = first_sample ?: input.line.number;
        if (script_has_time(head)) {
            times[0] = times[1] ? MIN(times[0], head->time) : head->time;
            times[1] = MAX(times[1], head->time ?: 1);
        }
    }
    bool is_within_limit = facts.count <= EVENT_LIMIT;
    if (is_within_limit) {
        load_header(metadata, events, &facts, lines, first_sample);
        add_events(metadata, events, &facts);
        if (times[1])
            feature_load(metadata, FEATURE_SAMPLE_TIME,
                         (struct bytes){(const uint8_t *)times, sizeof times});
    }
    script_close(&input);
    vec_free(&facts);
    return is_within_limit || fail(error, "%s is past a limit: it has over 10,000 events", name);
}
