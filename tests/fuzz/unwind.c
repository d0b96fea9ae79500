/* The unwinder, on any registers, stack, code and CFI. An input is a byte for the processor, 33
 * registers, the size of the stack in two bytes, the stack, and an ELF file. */
#include "unwind/unwind.h"

#include "elf/file.h"
#include "fuzz.h"

#define LOAD_ADDRESS 0x10000
#define GENERATED_CODE 0x80000
#define STARTS 8

static void map_binary(struct address_space *space, struct binaries *binaries, struct cursor image)
{
    struct binary *binary = binaries_get(binaries, &(struct binary_key){BINARY_FILE, "/program"});
    binary->file = elf_file_adopt(xmemdup(image.next, image.left), image.left);
    binary->sought_file = binary->sought_debug_file = true;
    space_map(space, (struct mapping){LOAD_ADDRESS, GENERATED_CODE, 0, binary});
    binary = binaries_get(binaries, &(struct binary_key){BINARY_JIT, "/tmp/perf-1.map"});
    space_map(space, (struct mapping){GENERATED_CODE, 2 * GENERATED_CODE, GENERATED_CODE, binary});
}

static size_t place_of_pc(const struct arch *arch, uint64_t mask)
{
    size_t bit = 0;
    while (arch->registers[bit].dwarf != (int8_t)arch->pc)
        bit++;
    return (size_t)__builtin_popcountll(mask & (BIT(bit) - 1));
}

void fuzz_unwind(struct cursor input)
{
    static const struct arch *const arches[] = {&arch_x86_64, &arch_i386, &arch_arm64};
    const struct arch *arch = arches[cursor_u8(&input) % COUNT_OF(arches)];
    uint64_t registers[REGISTER_LIMIT];
    cursor_copy(&input, registers, sizeof registers);
    struct bytes stack = cursor_bytes(&input, cursor_u16(&input));
    uint8_t *stack_copy = xmemdup(stack.data, stack.size);

    struct perf_event_attr attr = {.sample_regs_user = arch_unwind_mask(arch)};
    struct sample sample = {.stack = {stack_copy, stack.size}, .stack_space = stack.size};
    sample.user_registers.values =
        (struct words){registers, (size_t)__builtin_popcountll(attr.sample_regs_user)};
    struct binaries binaries = {0};
    struct rule_cache rules = rule_cache_over(&binaries);
    struct address_space space = {0};
    map_binary(&space, &binaries, input);

    struct unwind_input unwinding = {
        .arch = arch, .space = &space, .attr = &attr, .sample = &sample};
    native_frame_vec frames = {0};
    for (int start = 0; start < STARTS; start++) {
        enum stack_end end = unwind(&rules, &unwinding, &frames);
        require(end < STACK_END_COUNT && frames.count && frames.count <= FRAME_LIMIT);
        registers[place_of_pc(arch, attr.sample_regs_user)] += 4;
    }
    vec_free(&frames);
    space_clear(&space);
    rule_cache_free(&rules);
    binaries_free(&binaries);
    free(stack_copy);
}
