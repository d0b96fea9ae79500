#include "records/sample.h"

#define SAMPLE_ID_FIELDS                                                           \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define LEADING_FIELDS                                                           \
    (SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
     PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)
#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static size_t bits_in(uint64_t mask)
{
    return (size_t)__builtin_popcountll(mask);
}

static size_t words_for_each_counter(uint64_t read_format)
{
    return 1 + bits_in(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static inline void take_if(struct cursor *cursor, uint64_t present, uint64_t *field)
{
    if (present)
        *field = cursor_u64(cursor);
}

static inline void take_pair_if(struct cursor *cursor, uint64_t present, int32_t *first,
                                int32_t *second)
{
    if (present) {
        *first = (int32_t)cursor_u32(cursor);
        *second = (int32_t)cursor_u32(cursor);
    }
}

static inline struct words take_words(struct cursor *cursor, uint64_t count)
{
    const uint64_t *items = (uintptr_t)cursor->next % 8 && count
                                ? cursor_fail(cursor)
                                : cursor_take_array(cursor, count, 8);
    return (struct words){.items = items && count ? items : NULL, .count = items ? count : 0};
}

static size_t counter_words(struct cursor ahead, uint64_t read_format)
{
    size_t words = bits_in(read_format & TIME_FORMATS);
    if (!(read_format & PERF_FORMAT_GROUP))
        return words + words_for_each_counter(read_format);
    uint64_t members = cursor_u64(&ahead);
    return 1 + words + MIN(members, RECORD_SIZE_LIMIT) * words_for_each_counter(read_format);
}

static struct branch_stack take_branches(struct cursor *cursor, uint64_t type)
{
    struct branch_stack stack = {0};
    uint64_t count = cursor_u64(cursor);
    take_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX, &stack.hardware_index);
    struct words words = take_words(cursor, MIN(count, RECORD_SIZE_LIMIT) * 3);
    stack.items = (const struct branch *)words.items;
    stack.count = words.count / 3;
    if (type & BRANCH_SAMPLE_COUNTERS)
        stack.counters = take_words(cursor, stack.count).items;
    return stack;
}

static struct sampled_registers take_registers(struct cursor *cursor, uint64_t mask)
{
    uint64_t abi = cursor_u64(cursor);
    return (struct sampled_registers){.abi = abi,
                                      .values = take_words(cursor, abi ? bits_in(mask) : 0)};
}

static void take_stack(struct cursor *cursor, struct sample *sample)
{
    sample->stack_space = cursor_u64(cursor);
    if (!sample->stack_space)
        return;
    sample->stack = cursor_bytes(cursor, sample->stack_space);
    uint64_t copied = cursor_u64(cursor);
    if (copied > sample->stack.size)
        cursor_fail(cursor);
    else
        sample->stack.size = copied;
}

static void reset(struct sample *sample, const struct perf_event_attr *attr, uint16_t misc)
{
    /* The compiler would turn anything else into `rep stos`, which takes as long as decoding. */
    explicit_bzero(sample, sizeof *sample);
    sample->pid = sample->tid = sample->cpu = -1;
    sample->misc = misc;
    sample->period = attr->sample_period;
}

/* The fields that few samples have. */
static struct cursor take_rest(struct cursor body, const struct perf_event_attr *attr,
                               struct sample *sample)
{
    uint64_t type = attr->sample_type;
    if (type & PERF_SAMPLE_RAW)
        sample->raw = cursor_bytes(&body, cursor_u32(&body));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(&body, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        sample->user_registers = take_registers(&body, attr->sample_regs_user);
    if (type & PERF_SAMPLE_STACK_USER)
        take_stack(&body, sample);
    take_if(&body, type & PERF_SAMPLE_WEIGHT_TYPE, &sample->weight);
    take_if(&body, type & PERF_SAMPLE_DATA_SRC, &sample->data_source);
    take_if(&body, type & PERF_SAMPLE_TRANSACTION, &sample->transaction);
    if (type & PERF_SAMPLE_REGS_INTR)
        sample->interrupt_registers = take_registers(&body, attr->sample_regs_intr);
    take_if(&body, type & PERF_SAMPLE_PHYS_ADDR, &sample->physical_address);
    take_if(&body, type & PERF_SAMPLE_CGROUP, &sample->cgroup);
    take_if(&body, type & PERF_SAMPLE_DATA_PAGE_SIZE, &sample->data_page_size);
    take_if(&body, type & PERF_SAMPLE_CODE_PAGE_SIZE, &sample->code_page_size);
    if (type & PERF_SAMPLE_AUX)
        sample->aux = cursor_bytes(&body, cursor_u64(&body));
    return body;
}

size_t sample_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
                     struct sample *sample)
{
    struct cursor body = record_body(header);
    uint64_t type = attr->sample_type;
    int32_t reserved;
    reset(sample, attr, header->misc);

    take_if(&body, type & PERF_SAMPLE_IDENTIFIER, &sample->id);
    take_if(&body, type & PERF_SAMPLE_IP, &sample->ip);
    take_pair_if(&body, type & PERF_SAMPLE_TID, &sample->pid, &sample->tid);
    take_if(&body, type & PERF_SAMPLE_TIME, &sample->time);
    take_if(&body, type & PERF_SAMPLE_ADDR, &sample->address);
    take_if(&body, type & PERF_SAMPLE_ID, &sample->id);
    take_if(&body, type & PERF_SAMPLE_STREAM_ID, &sample->stream_id);
    take_pair_if(&body, type & PERF_SAMPLE_CPU, &sample->cpu, &reserved);
    take_if(&body, type & PERF_SAMPLE_PERIOD, &sample->period);
    if (type & PERF_SAMPLE_READ)
        sample->counters = take_words(&body, counter_words(body, attr->read_format));
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_words(&body, cursor_u64(&body));
    if (type & ~(uint64_t)LEADING_FIELDS)
        body = take_rest(body, attr, sample);
    return body.failed ? 0 : header->size - body.left;
}

static void pack_if(byte_vec *out, uint64_t present, uint64_t value)
{
    if (present)
        pack_u64(out, value);
}

static void pack_pair_if(byte_vec *out, uint64_t present, int32_t first, int32_t second)
{
    if (present) {
        pack_u32(out, (uint32_t)first);
        pack_u32(out, (uint32_t)second);
    }
}

static void pack_words(byte_vec *out, struct words words)
{
    pack_bytes(out, words.items, words.count * 8);
}

static void pack_branches(byte_vec *out, const struct branch_stack *stack, uint64_t type)
{
    pack_u64(out, stack->count);
    pack_if(out, type & PERF_SAMPLE_BRANCH_HW_INDEX, stack->hardware_index);
    pack_bytes(out, stack->items, stack->count * sizeof *stack->items);
    if (type & BRANCH_SAMPLE_COUNTERS)
        pack_words(out, (struct words){.items = stack->counters, .count = stack->count});
}

static void pack_registers(byte_vec *out, const struct sampled_registers *registers)
{
    pack_u64(out, registers->abi);
    pack_words(out, registers->values);
}

static void pack_stack(byte_vec *out, const struct sample *sample)
{
    pack_u64(out, sample->stack_space);
    pack_bytes(out, sample->stack.data, sample->stack.size);
    pack_zeros(out, sample->stack_space - sample->stack.size);
    pack_if(out, sample->stack_space, sample->stack.size);
}

bool sample_encode(const struct perf_event_attr *attr, const struct sample *sample, byte_vec *out)
{
    size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);
    uint64_t type = attr->sample_type;

    pack_if(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
    pack_if(out, type & PERF_SAMPLE_IP, sample->ip);
    pack_pair_if(out, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
    pack_if(out, type & PERF_SAMPLE_TIME, sample->time);
    pack_if(out, type & PERF_SAMPLE_ADDR, sample->address);
    pack_if(out, type & PERF_SAMPLE_ID, sample->id);
    pack_if(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
    pack_pair_if(out, type & PERF_SAMPLE_CPU, sample->cpu, 0);
    pack_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
    if (type & PERF_SAMPLE_READ)
        pack_words(out, sample->counters);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        pack_u64(out, sample->chain.count);
        pack_words(out, sample->chain);
    }
    if (type & PERF_SAMPLE_RAW) {
        pack_u32(out, (uint32_t)sample->raw.size);
        pack_bytes(out, sample->raw.data, sample->raw.size);
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        pack_branches(out, &sample->branches, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        pack_registers(out, &sample->user_registers);
    if (type & PERF_SAMPLE_STACK_USER)
        pack_stack(out, sample);
    pack_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
    pack_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
    pack_if(out, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
    if (type & PERF_SAMPLE_REGS_INTR)
        pack_registers(out, &sample->interrupt_registers);
    pack_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
    pack_if(out, type & PERF_SAMPLE_CGROUP, sample->cgroup);
    pack_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
    pack_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
    if (type & PERF_SAMPLE_AUX) {
        pack_u64(out, sample->aux.size);
        pack_bytes(out, sample->aux.data, sample->aux.size);
    }
    return record_end(out, start);
}

void registers_narrow(struct sampled_registers *registers, uint64_t mask, uint64_t wanted,
                      uint64_t room[static 64])
{
    size_t kept = 0;
    for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1)
        if (wanted & mask & -mask)
            room[kept++] = registers->values.items[i];
    registers->values = (struct words){.items = room, .count = kept};
}

static uint64_t sample_id_fields(const struct perf_event_attr *attr)
{
    return attr->sample_id_all ? attr->sample_type & SAMPLE_ID_FIELDS : 0;
}

size_t sample_id_size(const struct perf_event_attr *attr)
{
    return 8 * bits_in(sample_id_fields(attr));
}

bool sample_id_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
                      struct sample *sample)
{
    struct cursor body = record_body(header);
    uint64_t type = header->type < RECORD_FIRST_OF_TOOLS ? sample_id_fields(attr) : 0;
    int32_t reserved;
    reset(sample, attr, header->misc);

    cursor_take(&body, body.left - 8 * bits_in(type));
    take_pair_if(&body, type & PERF_SAMPLE_TID, &sample->pid, &sample->tid);
    take_if(&body, type & PERF_SAMPLE_TIME, &sample->time);
    take_if(&body, type & PERF_SAMPLE_ID, &sample->id);
    take_if(&body, type & PERF_SAMPLE_STREAM_ID, &sample->stream_id);
    take_pair_if(&body, type & PERF_SAMPLE_CPU, &sample->cpu, &reserved);
    take_if(&body, type & PERF_SAMPLE_IDENTIFIER, &sample->id);
    return !body.failed;
}

bool record_end_with_id(byte_vec *out, size_t start, const struct perf_event_attr *attr,
                        const struct sample *sample)
{
    uint64_t type = sample_id_fields(attr);
    pack_padding(out, start, 8);
    pack_pair_if(out, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
    pack_if(out, type & PERF_SAMPLE_TIME, sample->time);
    pack_if(out, type & PERF_SAMPLE_ID, sample->id);
    pack_if(out, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
    pack_pair_if(out, type & PERF_SAMPLE_CPU, sample->cpu, 0);
    pack_if(out, type & PERF_SAMPLE_IDENTIFIER, sample->id);
    return record_end(out, start);
}

const uint64_t *record_event_id(const struct perf_event_attr *attr,
                                const struct perf_event_header *header)
{
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    uint64_t type = is_sample ? attr->sample_type : sample_id_fields(attr);
    if (!(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
        return NULL;

    /* Counted from the start of a sample, and from the end of any other record. */
    uint64_t between = is_sample
                           ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                           : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t distance = type & PERF_SAMPLE_IDENTIFIER ? 0 : bits_in(type & between);
    size_t words = header->size / 8U - 1;
    if (distance >= words)
        return NULL;
    return (const uint64_t *)(header + 1) + (is_sample ? distance : words - 1 - distance);
}

size_t sample_counter_count(const struct perf_event_attr *attr, const struct sample *sample)
{
    if (!sample->counters.count)
        return 0;
    return attr->read_format & PERF_FORMAT_GROUP ? sample->counters.items[0] : 1;
}

struct counter_value sample_counter(const struct perf_event_attr *attr, const struct sample *sample,
                                    size_t index)
{
    uint64_t format = attr->read_format;
    size_t times = bits_in(format & TIME_FORMATS);
    bool grouped = format & PERF_FORMAT_GROUP;
    size_t value_at = grouped ? 1 + times + index * words_for_each_counter(format) : 0;
    size_t id_at = value_at + 1 + (grouped ? 0 : times);
    const uint64_t *words = sample->counters.items;
    const uint64_t *id = format & PERF_FORMAT_ID ? &words[id_at] : NULL;
    return (struct counter_value){.value = words[value_at], .id = id ? *id : 0, .id_place = id};
}
