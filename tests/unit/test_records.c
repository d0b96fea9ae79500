/* Encoding and then decoding gives back what went in, for any layout. */
#include "records/layout.h"
#include "records/sideband.h"
#include "unit.h"

#define ROUNDS 5000
#define POOL_WORDS 256

static uint64_t pool[POOL_WORDS];

static struct words some_words(uint64_t *seed, size_t count)
{
    return (struct words){count ? pool + random_below(seed, POOL_WORDS - count) : NULL, count};
}

static struct bytes some_bytes(size_t size)
{
    return (struct bytes){(const uint8_t *)pool, size};
}

static struct perf_event_attr some_attr(uint64_t *seed)
{
    return (struct perf_event_attr){
        .sample_type = random_below(seed, PERF_SAMPLE_MAX),
        .read_format = random_below(seed, PERF_FORMAT_MAX) & ~(uint64_t)PERF_FORMAT_GROUP,
        .branch_sample_type = random_u64(seed),
        .sample_regs_user = random_u64(seed),
        .sample_regs_intr = random_u64(seed),
        .sample_id_all = random_below(seed, 2),
    };
}

static struct sampled_registers some_registers(uint64_t *seed, uint64_t mask)
{
    uint64_t abi = random_below(seed, 3);
    return (struct sampled_registers){
        abi, some_words(seed, abi ? (size_t)__builtin_popcountll(mask) : 0)};
}

static struct sample some_sample(uint64_t *seed, const struct perf_event_attr *attr)
{
    struct sample sample = {.misc = (uint16_t)random_below(seed, 8)};
    int32_t *halves[] = {&sample.pid, &sample.tid, &sample.cpu};
    uint64_t *numbers[] = {&sample.time,           &sample.id,
                           &sample.stream_id,      &sample.ip,
                           &sample.address,        &sample.period,
                           &sample.weight,         &sample.data_source,
                           &sample.transaction,    &sample.physical_address,
                           &sample.cgroup,         &sample.data_page_size,
                           &sample.code_page_size, &sample.branches.hardware_index};
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        *halves[i] = (int32_t)random_u64(seed);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = random_u64(seed);

    sample.counters = some_words(seed, 1 + (size_t)__builtin_popcountll(attr->read_format));
    sample.chain = some_words(seed, random_below(seed, 40));
    sample.raw = some_bytes(4 + 8 * random_below(seed, 10));
    sample.branches.items = (const struct branch *)pool;
    sample.branches.count = random_below(seed, 8);
    sample.branches.counters = pool + 100;
    sample.user_registers = some_registers(seed, attr->sample_regs_user);
    sample.interrupt_registers = some_registers(seed, attr->sample_regs_intr);
    sample.stack_space = 8 * random_below(seed, 30);
    sample.stack = some_bytes(random_below(seed, sample.stack_space + 1));
    sample.aux = some_bytes(8 * random_below(seed, 4));
    return sample;
}

static void assert_same_bytes(const void *found, size_t found_size, const void *wanted, size_t size)
{
    assert_int_equal(found_size, size);
    if (size)
        assert_memory_equal(found, wanted, size);
}

#define SAME_NUMBER(bits, field) \
    if (type & (bits))           \
    assert_int_equal(found->field, wanted->field)
#define SAME_ARRAY(bits, field, items, count)                                              \
    if (type & (bits))                                                                     \
    assert_same_bytes(found->field.items, found->field.count * sizeof *found->field.items, \
                      wanted->field.items, wanted->field.count * sizeof *wanted->field.items)

static void assert_same_id(uint64_t type, const struct sample *found, const struct sample *wanted)
{
    SAME_NUMBER(PERF_SAMPLE_TID, pid);
    SAME_NUMBER(PERF_SAMPLE_TID, tid);
    SAME_NUMBER(PERF_SAMPLE_TIME, time);
    SAME_NUMBER(PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, id);
    SAME_NUMBER(PERF_SAMPLE_STREAM_ID, stream_id);
    SAME_NUMBER(PERF_SAMPLE_CPU, cpu);
}

static void assert_same_sample(uint64_t type, const struct sample *found,
                               const struct sample *wanted)
{
    assert_same_id(type, found, wanted);
    SAME_NUMBER(PERF_SAMPLE_IP, ip);
    SAME_NUMBER(PERF_SAMPLE_ADDR, address);
    SAME_NUMBER(PERF_SAMPLE_PERIOD, period);
    SAME_NUMBER(PERF_SAMPLE_WEIGHT_TYPE, weight);
    SAME_NUMBER(PERF_SAMPLE_DATA_SRC, data_source);
    SAME_NUMBER(PERF_SAMPLE_TRANSACTION, transaction);
    SAME_NUMBER(PERF_SAMPLE_PHYS_ADDR, physical_address);
    SAME_NUMBER(PERF_SAMPLE_CGROUP, cgroup);
    SAME_NUMBER(PERF_SAMPLE_DATA_PAGE_SIZE, data_page_size);
    SAME_NUMBER(PERF_SAMPLE_CODE_PAGE_SIZE, code_page_size);
    SAME_NUMBER(PERF_SAMPLE_STACK_USER, stack_space);
    SAME_ARRAY(PERF_SAMPLE_READ, counters, items, count);
    SAME_ARRAY(PERF_SAMPLE_CALLCHAIN, chain, items, count);
    SAME_ARRAY(PERF_SAMPLE_RAW, raw, data, size);
    SAME_ARRAY(PERF_SAMPLE_BRANCH_STACK, branches, items, count);
    SAME_ARRAY(PERF_SAMPLE_REGS_USER, user_registers.values, items, count);
    SAME_ARRAY(PERF_SAMPLE_REGS_INTR, interrupt_registers.values, items, count);
    SAME_ARRAY(PERF_SAMPLE_STACK_USER, stack, data, size);
    SAME_ARRAY(PERF_SAMPLE_AUX, aux, data, size);
}

static void samples_survive_encoding_and_no_shorter_record_decodes(void **state)
{
    uint64_t seed = 1;
    byte_vec out = {0};
    for (size_t i = 0; i < POOL_WORDS; i++)
        pool[i] = random_u64(&seed);
    for (int round = 0; round < ROUNDS; round++) {
        struct perf_event_attr attr = some_attr(&seed);
        struct sample wanted = some_sample(&seed, &attr);
        struct sample found;
        out.count = 0;
        assert_true(sample_encode(&attr, &wanted, &out));
        struct perf_event_header *header = (struct perf_event_header *)out.items;
        assert_int_equal(sample_decode(&attr, header, &found), out.count);
        assert_same_sample(attr.sample_type, &found, &wanted);
        if (attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
            assert_int_equal(*record_event_id(&attr, header), wanted.id);

        if (header->size > sizeof *header) {
            header->size =
                (uint16_t)(sizeof *header + random_below(&seed, header->size - sizeof *header));
            assert_int_equal(sample_decode(&attr, header, &found), 0);
        }
    }
    vec_free(&out);
}

static void a_layout_decodes_what_is_alike_and_nothing_else(void **state)
{
    const uint64_t needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    const uint64_t ids = PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER;
    uint64_t seed = 1;
    byte_vec out = {0};
    int layouts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct perf_event_attr attr = some_attr(&seed);
        attr.sample_type &= ids | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                            BIT(random_below(&seed, 24));
        attr.sample_type |= needed;
        struct sample_layout layout = sample_layout_of(&attr);
        if (!layout.words)
            continue;
        layouts++;
        struct sample found = some_sample(&seed, &attr);
        struct sample wanted = some_sample(&seed, &attr);
        out.count = 0;
        assert_true(sample_encode(&attr, &wanted, &out));
        struct perf_event_header *header = (void *)out.items;
        assert_int_equal(sample_decode_alike(&layout, header, &found), !(attr.sample_type & ids));
        found.id = wanted.id;
        assert_true(sample_decode_alike(&layout, header, &found));
        assert_same_sample(attr.sample_type, &found, &wanted);
        assert_int_equal(found.misc, wanted.misc);
        for (header->size -= 4; header->size >= sizeof *header; header->size -= 4)
            assert_false(sample_decode_alike(&layout, header, &found));
    }
    assert_true(layouts > ROUNDS / 4);
    vec_free(&out);
}

static void maps_survive_encoding_with_their_sample_id(void **state)
{
    uint64_t seed = 2;
    byte_vec out = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct perf_event_attr attr = some_attr(&seed);
        struct sample id = some_sample(&seed, &attr);
        struct mmap_record wanted = {.pid = id.tid,
                                     .start = id.ip,
                                     .size = id.period,
                                     .offset = id.weight,
                                     .protection = 5,
                                     .path = &"/a/path/of/any/length"[round % 21]};
        if (round % 2)
            wanted.file.build_id = build_id_from(&id, 1 + random_below(&seed, 20));
        else
            wanted.file =
                (struct file_identity){.major = 8, .inode = id.time, .generation = id.cgroup};
        out.count = 0;
        assert_true(
            sideband_encode(&attr, PERF_RECORD_MMAP2, &(union sideband){wanted}, &id, &out));

        const struct perf_event_header *header = (struct perf_event_header *)out.items;
        union sideband body;
        struct sample found_id;
        assert_int_equal(sideband_decode(header, &body) + sample_id_size(&attr), out.count);
        assert_true(sample_id_decode(&attr, header, &found_id));
        assert_same_id(attr.sample_id_all ? attr.sample_type : 0, &found_id, &id);
        const struct mmap_record *found = &body.mmap;
        assert_true(found->pid == wanted.pid && found->start == wanted.start &&
                    found->size == wanted.size && found->offset == wanted.offset &&
                    found->protection == wanted.protection &&
                    found->file.inode == wanted.file.inode &&
                    found->file.generation == wanted.file.generation);
        assert_memory_equal(&found->file.build_id, &wanted.file.build_id, sizeof(struct build_id));
        assert_string_equal(found->path, wanted.path);
    }
    vec_free(&out);
}

UNIT_TESTS(cmocka_unit_test(samples_survive_encoding_and_no_shorter_record_decodes),
           cmocka_unit_test(a_layout_decodes_what_is_alike_and_nothing_else),
           cmocka_unit_test(maps_survive_encoding_with_their_sample_id))
