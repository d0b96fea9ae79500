#include "events/attr_text.h"

/* The names of bits, lowest first, between spaces. */
static const char sample_bits[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
    "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
    "CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_bits[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_bits[] =
    "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
    "CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";

struct field {
    const char *name;
    uint64_t value;
    bool hexadecimal;
    const char *bits;
};

static void put_bit_names(struct output *out, uint64_t value, const char *names)
{
    for (uint64_t bit = 1; value && *names; bit <<= 1) {
        size_t length = strcspn(names, " ");
        if (value & bit) {
            value ^= bit;
            put_format(out, "%.*s%s", (int)length, names, value ? "|" : "");
        }
        names += length + (names[length] == ' ');
    }
    if (value)
        put_format(out, "%#llx", (unsigned long long)value);
}

static void put_fields(struct output *out, const struct perf_event_attr *attr, const char *label,
                       const char *separator)
{
    // clang-format off
#define NUMBER(member) {#member, (uint64_t)attr->member}
#define HEX(member) {#member, attr->member, true}
#define BITS(member, names) {#member, attr->member, .bits = (names)}
    const struct field fields[] = {
        NUMBER(type), NUMBER(size), HEX(config),
        {"{ sample_period, sample_freq }", attr->sample_period},
        BITS(sample_type, sample_bits), BITS(read_format, read_bits),
        NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive),
        NUMBER(exclude_user), NUMBER(exclude_kernel), NUMBER(exclude_hv), NUMBER(exclude_idle),
        NUMBER(mmap), NUMBER(comm), NUMBER(freq), NUMBER(inherit_stat), NUMBER(enable_on_exec),
        NUMBER(task), NUMBER(watermark), NUMBER(precise_ip), NUMBER(mmap_data),
        NUMBER(sample_id_all), NUMBER(exclude_host), NUMBER(exclude_guest),
        NUMBER(exclude_callchain_kernel), NUMBER(exclude_callchain_user), NUMBER(mmap2),
        NUMBER(comm_exec), NUMBER(use_clockid), NUMBER(context_switch), NUMBER(write_backward),
        NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event), NUMBER(aux_output), NUMBER(cgroup),
        NUMBER(text_poke), NUMBER(build_id), NUMBER(inherit_thread), NUMBER(remove_on_exec),
        NUMBER(sigtrap),
        {"{ wakeup_events, wakeup_watermark }", attr->wakeup_events},
        NUMBER(bp_type),
        {"{ bp_addr, config1 }", attr->config1, true},
        {"{ bp_len, config2 }", attr->config2, true},
        BITS(branch_sample_type, branch_bits), HEX(sample_regs_user), NUMBER(sample_stack_user),
        NUMBER(clockid), HEX(sample_regs_intr), NUMBER(aux_watermark), NUMBER(sample_max_stack),
        NUMBER(aux_sample_size), NUMBER(sig_data),
    };
    // clang-format on
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        bool says_which_event = field == &fields[0] || field == &fields[2];
        if (!field->value && !says_which_event)
            continue;
        put_text(out, field == fields ? "" : separator);
        put_format(out, label, field->name);
        if (field->bits)
            put_bit_names(out, field->value, field->bits);
        else
            put_format(out, field->hexadecimal ? "%#llx" : "%llu",
                       (unsigned long long)field->value);
    }
}

void put_attr_table(struct output *out, const struct perf_event_attr *attr)
{
    put_repeated(out, '-', 60);
    put_text(out, "\nperf_event_attr:\n");
    put_fields(out, attr, "  %-32s ", "\n");
    put_char(out, '\n');
    put_repeated(out, '-', 60);
    put_char(out, '\n');
}

void put_attr_line(struct output *out, const struct perf_event_attr *attr)
{
    put_fields(out, attr, "%s: ", ", ");
}
