#include "runtimes/hotspot/codelets.h"

#define CODELET_LIMIT 1024

/* push %rax; push %rbp; mov %rsp,%rbp; push %r13 */
static const char frame_code[] = "\x50\x55\x48\x8b\xec\x41\x55";

static void add(struct codelets *codelets, const struct jvm *jvm, uint64_t start, struct bytes code)
{
    uint64_t description = jvm_field(jvm, code, CODELET_DESCRIPTION);
    bool is_entry = jvm_text_starts_with(jvm, description, "method entry point");
    if (!is_entry && !jvm_text_starts_with(jvm, description, "invoke return entry") &&
        !jvm_text_starts_with(jvm, description, "return entry"))
        return;
    const uint8_t *found = memmem(code.data, code.size, frame_code, strlen(frame_code));
    vec_push(
        &codelets->all,
        (struct codelet){.start = start,
                         .end = start + code.size,
                         .is_entry = is_entry,
                         .frame_code = start + (found ? (size_t)(found - code.data) : code.size)});
}

static void read_all(struct codelets *codelets, const struct jvm *jvm,
                     const struct blob *interpreter)
{
    uint64_t start = jvm_read(jvm, jvm_read(jvm, 0, INTERPRETER_CODE), QUEUE_BUFFER);
    struct cursor rest = blob_code_at(interpreter, start);
    for (size_t count = 0; count < CODELET_LIMIT; count++) {
        uint64_t size = jvm_field(jvm, (struct bytes){rest.next, rest.left}, CODELET_SIZE);
        struct bytes code = cursor_bytes(&rest, size);
        if (!code.size)
            break;
        add(codelets, jvm, start, code);
        start += size;
    }
    codelets->are_read = true;
}

const struct codelet *codelets_find(struct codelets *codelets, const struct jvm *jvm,
                                    const struct blob *interpreter, uint64_t pc)
{
    if (!codelets->are_read)
        read_all(codelets, jvm, interpreter);
    size_t rank = vec_rank(&codelets->all, start, pc);
    return rank && pc < codelets->all.items[rank - 1].end ? &codelets->all.items[rank - 1] : NULL;
}
