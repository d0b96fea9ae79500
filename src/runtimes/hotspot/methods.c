#include "runtimes/hotspot/methods.h"

#include "base/clock.h"
#include "base/pack.h"

#define SIZE_LIMIT (16 * MIB)
/* An agent that redefines a class frees its methods without unloading it. */
#define CHECKING_INTERVAL NS_PER_S

#define HAS_LINE_TABLE 1
#define LONG_LINE_ENTRY 0xff
/* A hidden class, such as a lambda's, has its address after its name. */
#define HIDDEN_MARK "+0x"

static uint32_t take_signed(const struct jvm *jvm, struct cursor *cursor)
{
    uint32_t number = jvm_take_number(jvm, cursor);
    return number >> 1 ^ -(number & 1);
}

/* Each entry is a step in the bytecodes and a step in the lines, mostly within one byte. */
static void read_lines(const struct jvm *jvm, struct cursor table, struct method *method)
{
    struct line_start start = {0};
    for (uint8_t step; method->lines.count < UINT16_MAX && (step = cursor_u8(&table));) {
        start.index += step == LONG_LINE_ENTRY ? take_signed(jvm, &table) : step >> 3U;
        start.line += step == LONG_LINE_ENTRY ? take_signed(jvm, &table) : step & 7U;
        vec_push(&method->lines, start);
    }
}

uint64_t method_line(const struct method *method, uint32_t bytecode_index)
{
    struct line_start best = {0};
    vec_for_each (start, &method->lines)
        if (start->index <= bytecode_index && start->index >= best.index)
            best = *start;
    return address_of_line(method->function, best.line);
}

static uint32_t first_line(const struct method *method)
{
    uint32_t first = 0;
    vec_for_each (start, &method->lines)
        first = first ? MIN(first, start->line) : start->line;
    return first;
}

/* Class files write a character beyond 16 bits as two surrogates of three bytes each. */
static void join_surrogates(char *text)
{
    uint8_t *to = (uint8_t *)text;
    for (const uint8_t *from = to; *from;) {
        if (from[0] != 0xed || from[1] >> 4 != 0xa || !from[2] || from[3] != 0xed ||
            from[4] >> 4 != 0xb || !from[5]) {
            *to++ = *from++;
            continue;
        }
        uint32_t point = 0x10000 + ((from[1] & 15U) << 16 | (from[2] & 63U) << 10 |
                                    (from[4] & 15U) << 6 | (from[5] & 63U));
        from += 6;
        *to++ = (uint8_t)(0xf0 | point >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            *to++ = 0x80 | (point >> shift & 63);
    }
    *to = 0;
}

/* Returns NULL for what is no symbol. */
static char *read_symbol(const struct jvm *jvm, uint64_t symbol)
{
    uint16_t length = symbol ? (uint16_t)jvm_read(jvm, symbol, SYMBOL_LENGTH) : 0;
    char *text = xcalloc(1, length + 1U);
    if (length)
        memory_read(jvm->walk.memory, symbol + jvm_offset(jvm, SYMBOL_BODY), text, length);
    if (!length || strlen(text) != length) {
        free(text);
        return NULL;
    }
    join_surrogates(text);
    return text;
}

static char *read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    uint64_t slot = pool + jvm->layout.sizes[TYPE_CONSTANT_POOL] + index * sizeof(uint64_t);
    return index ? read_symbol(jvm, jvm_word(jvm, slot)) : NULL;
}

/* A class file has only the last part of its source's path; the package gives the folders. */
static uint64_t add_function(struct methods *methods, char *class, const char *name,
                             const char *source, uint32_t line)
{
    char *hidden = strstr(class, HIDDEN_MARK);
    if (hidden)
        *hidden = 0;
    /* The JVM's own generated classes give their names as their sources. */
    source = source && strchr(source, '.') ? source : NULL;
    const char *slash = strrchr(class, '/');
    char *file = source ? xasprintf("%.*s%s", slash ? (int)(slash + 1 - class) : 0, class, source)
                        : xstrdup(methods->runtime->unknown_file);
    for (char *each = class; (each = strchr(each, '/'));)
        *each = '.';
    char *whole = xasprintf("%s.%s", class, name);
    uint64_t function = function_table_add(
        methods->functions,
        (struct interpreted_function){.runtime = source ? methods->runtime : NULL,
                                      .name = whole,
                                      .file = file,
                                      .first_line = line});
    free(whole);
    free(file);
    return function;
}

static uint64_t read_function(struct methods *methods, const struct jvm *jvm,
                              struct bytes const_method, uint32_t line)
{
    uint64_t pool = jvm_field(jvm, const_method, CONST_METHOD_POOL);
    uint64_t holder = jvm_read(jvm, pool, POOL_HOLDER);
    char *class = read_symbol(jvm, jvm_read(jvm, holder, CLASS_NAME));
    char *name = read_constant(jvm, pool, jvm_field(jvm, const_method, CONST_METHOD_NAME));
    char *source = read_constant(jvm, pool,
                                 jvm_read(jvm, pool, POOL_SOURCE_FILE)
                                     ?: jvm_read(jvm, holder, CLASS_SOURCE_FILE));
    uint64_t function = class && name ? add_function(methods, class, name, source, line) : 0;
    free(class);
    free(name);
    free(source);
    return function;
}

/* Its bytecodes follow a ConstMethod, and its lines follow those. Gives no function if it fails. */
static struct method read_method(struct methods *methods, const struct jvm *jvm, uint64_t address)
{
    uint64_t const_method = jvm_read(jvm, address, METHOD_CONST_METHOD);
    uint32_t header_size = jvm->layout.sizes[TYPE_CONST_METHOD];
    byte_vec copy = {0};
    jvm_copy(jvm, const_method, jvm_read(jvm, const_method, CONST_METHOD_SIZE) * sizeof(uint64_t),
             &copy);
    struct method method = {.bytecodes = const_method + header_size,
                            .code_size =
                                (uint16_t)jvm_field(jvm, packed(&copy), CONST_METHOD_CODE_SIZE)};
    struct cursor rest = cursor_over(copy.items, copy.count);
    if (cursor_take(&rest, header_size + method.code_size)) {
        if (jvm_field(jvm, packed(&copy), CONST_METHOD_FLAGS) & HAS_LINE_TABLE)
            read_lines(jvm, rest, &method);
        method.function = read_function(methods, jvm, packed(&copy), first_line(&method));
    }
    vec_free(&copy);
    return method;
}

static struct method *keep(struct methods *methods, uint64_t address, struct method fresh)
{
    methods->size += sizeof fresh + fresh.lines.capacity * vec_item_size(&fresh.lines);
    struct method *kept =
        map_get(&methods->by_address, address).pointer ?: xcalloc(1, sizeof *kept);
    vec_free(&kept->lines);
    *kept = fresh;
    map_put_pointer(&methods->by_address, address, kept);
    return kept;
}

/* An unloaded method's memory stays as it was until it is used again. So what is read there is a
 * living method only if it has run since the last unloading. */
static const struct method *read_again(struct methods *methods, const struct jvm *jvm,
                                       uint64_t address, struct method *known)
{
    uint64_t time = jvm->walk.sample_time;
    struct method fresh = read_method(methods, jvm, address);
    struct unloading *unloading = &methods->unloading;
    if (unloading->counter)
        unloading_poll(unloading, jvm);
    bool is_living = time >= unloading->changed_by;
    bool is_same =
        known && known->function == fresh.function && known->bytecodes == fresh.bytecodes;
    if (fresh.function && !is_same && (is_living || !unloading->counter)) {
        fresh.valid_from = is_living ? 0 : known ? jvm->walk.now : jvm_earliest_sample(jvm);
        fresh.ran_at = time;
        fresh.checked_at = jvm->walk.now;
        return keep(methods, address, fresh);
    }
    vec_free(&fresh.lines);
    if (is_same) {
        known->ran_at = time;
        known->checked_at = jvm->walk.now;
        return known;
    }
    bool is_recent = known && (known->ran_at >= unloading->changed_by || !unloading->counter) &&
                     time < known->checked_at + READING_PATIENCE;
    return is_recent && !fresh.function && jvm_has_ended(jvm) ? known : NULL;
}

static bool is_current(const struct method *method, uint64_t changed_by, uint64_t time)
{
    return time < changed_by
               ? method->checked_at >= changed_by
               : method->ran_at >= changed_by && time < method->checked_at + CHECKING_INTERVAL;
}

const struct method *methods_get(struct methods *methods, const struct jvm *jvm, uint64_t address)
{
    uint64_t time = jvm->walk.sample_time;
    if (methods->size > SIZE_LIMIT)
        methods_clear(methods);
    struct method *known = map_get(&methods->by_address, address).pointer;
    const struct method *method = known && is_current(known, methods->unloading.changed_by, time)
                                      ? known
                                      : read_again(methods, jvm, address, known);
    return method && time >= method->valid_from ? method : NULL;
}

void methods_clear(struct methods *methods)
{
    map_for_each (entry, &methods->by_address) {
        struct method *method = entry->value.pointer;
        vec_free(&method->lines);
        free(method);
    }
    map_free(&methods->by_address);
    methods->size = 0;
}
