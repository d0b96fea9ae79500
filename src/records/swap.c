#include "records/swap.h"

#include "records/sample.h"

struct swapper {
    uint8_t *next, *end;
};

/* Swaps one number, and returns its value. */
static uint64_t swap_number(struct swapper *swapper, size_t size)
{
    if (size > (size_t)(swapper->end - swapper->next)) {
        swapper->next = swapper->end;
        return 0;
    }
    struct cursor cursor = {.next = swapper->next, .left = size, .swapped = true};
    uint64_t value = size == 8   ? cursor_u64(&cursor)
                     : size == 4 ? cursor_u32(&cursor)
                                 : cursor_u16(&cursor);
    for (size_t i = 0; i < size / 2; i++) {
        uint8_t byte = swapper->next[i];
        swapper->next[i] = swapper->next[size - 1 - i];
        swapper->next[size - 1 - i] = byte;
    }
    swapper->next += size;
    return value;
}

static void skip(struct swapper *swapper, uint64_t size)
{
    swapper->next += MIN(size, (size_t)(swapper->end - swapper->next));
}

static void swap_words(struct swapper *swapper, uint64_t count)
{
    while (count-- && swapper->next < swapper->end)
        swap_number(swapper, 8);
}

static void swap_words_for(struct swapper *swapper, uint64_t bits)
{
    swap_words(swapper, (uint64_t)__builtin_popcountll(bits));
}

/* A layout is a string. A digit is a number of that many bytes, a dot is 8 bytes that are not
 * swapped, and a star means 64-bit words up to the end. */
static void swap_layout(struct swapper *swapper, const char *layout)
{
    for (; *layout; layout++) {
        if (*layout == '*')
            swap_words(swapper, UINT64_MAX);
        else if (*layout == '.')
            skip(swapper, 8);
        else
            swap_number(swapper, (size_t)(*layout - '0'));
    }
}

/* With the other byte order, compilers allocate bit fields from the other end. Fields beyond
 * `widths` are one bit wide. */
static void mirror_bit_fields(void *word, const uint8_t *widths, size_t count)
{
    uint64_t theirs;
    uint64_t ours = 0;
    memcpy(&theirs, word, 8);
    for (unsigned field = 0, at = 0, width; at < 64; field++, at += width) {
        width = field < count ? widths[field] : 1;
        unsigned high = 64 - at - width;
        bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
        ours |= (theirs >> (little ? high : at) & (BIT(width) - 1)) << (little ? at : high);
    }
    memcpy(word, &ours, 8);
}

void swap_header(struct perf_event_header *header)
{
    swap_layout(&(struct swapper){.next = (uint8_t *)header, .end = (uint8_t *)(header + 1)},
                "422");
}

void swap_attr(struct perf_event_attr *attr)
{
    /* Only precise_ip is wider than a bit. */
    static const uint8_t flag_widths[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2};
    swap_layout(&(struct swapper){.next = (uint8_t *)attr, .end = (uint8_t *)(attr + 1)},
                "448888844888844842244*");
    mirror_bit_fields(&attr->read_format + 1, flag_widths, COUNT_OF(flag_widths));
}

static void swap_counters(struct swapper *body, uint64_t format)
{
    uint64_t members = format & PERF_FORMAT_GROUP ? swap_number(body, 8) : 1;
    swap_words_for(body,
                   format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    while (members-- && body->next < body->end)
        swap_words_for(body, 1 | (format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

static void swap_branches(struct swapper *body, uint64_t type)
{
    static const uint8_t flag_widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3};
    uint64_t count = swap_number(body, 8);
    swap_words_for(body, type & PERF_SAMPLE_BRANCH_HW_INDEX);
    for (uint64_t i = 0; i < count && body->end - body->next >= 24; i++) {
        swap_words(body, 3);
        mirror_bit_fields(body->next - 8, flag_widths, COUNT_OF(flag_widths));
    }
    swap_words(body, type & BRANCH_SAMPLE_COUNTERS ? count : 0);
}

static void swap_sample(struct swapper *body, const struct perf_event_attr *attr)
{
    uint64_t type = attr->sample_type;
    swap_words_for(body, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
    swap_layout(body, type & PERF_SAMPLE_TID ? "44" : "");
    swap_words_for(body, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                 PERF_SAMPLE_STREAM_ID));
    swap_layout(body, type & PERF_SAMPLE_CPU ? "44" : "");
    swap_words_for(body, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        swap_counters(body, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        swap_words(body, swap_number(body, 8));
    if (type & PERF_SAMPLE_RAW)
        skip(body, swap_number(body, 4));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        swap_branches(body, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER && swap_number(body, 8))
        swap_words_for(body, attr->sample_regs_user);
    if (type & PERF_SAMPLE_STACK_USER)
        skip(body, swap_number(body, 8));
    swap_layout(body, "*");
}

static const char *sideband_layout(const struct perf_event_header *header)
{
    switch (header->type) {
    case PERF_RECORD_MMAP:
        return "44888";
    case PERF_RECORD_MMAP2:
        return header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ? "44888...44" : "44888448844";
    case PERF_RECORD_COMM:
        return "44";
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return "44448";
    case PERF_RECORD_READ:
    case PERF_RECORD_ITRACE_START:
    case PERF_RECORD_SWITCH_CPU_WIDE:
    case PERF_RECORD_NAMESPACES:
        return "44*";
    case PERF_RECORD_KSYMBOL:
        return "8422";
    case PERF_RECORD_BPF_EVENT:
        return "224";
    case PERF_RECORD_CGROUP:
        return "8";
    case PERF_RECORD_TEXT_POKE:
        return "822";
    default:
        return "*";
    }
}

void swap_kernel_record(const struct perf_event_attr *attr, struct perf_event_header *header)
{
    struct swapper body = {.next = (uint8_t *)(header + 1),
                           .end = (uint8_t *)header + header->size};
    if (header->type == PERF_RECORD_SAMPLE) {
        swap_sample(&body, attr);
        return;
    }
    struct swapper id = {.next =
                             body.end - MIN(sample_id_size(attr), header->size - sizeof *header),
                         .end = body.end};
    body.end = id.next;
    swap_layout(&body, sideband_layout(header));

    uint64_t type = attr->sample_type;
    swap_layout(&id, type & PERF_SAMPLE_TID ? "44" : "");
    swap_words_for(&id, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
    swap_layout(&id, type & PERF_SAMPLE_CPU ? "44*" : "*");
}
