/* The same-CPU read of stacks, on any memory. The process reads itself. An input is a byte for the
 * kind of cut, the words of `struct start`, and the content of the memory at AREA, whose middle
 * page is not in memory. In that content, the word THREAD_ID stands for the thread's. */
#include "record/outer_stacks/thread_stacks.h"

#include "fuzz.h"
#include "unwind/go.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define AREA 0x10000000
#define THREAD_ID 0x7177
#define STEPS 16

struct start {
    uint64_t sp, copy_size, go_descriptor, interrupted_sp_at;
};

static uint8_t *fill_area(struct cursor content, size_t page)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): inputs hold pointers into it */
    uint8_t *area = mmap((void *)AREA, 3 * page, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    require(area != MAP_FAILED);
    for (size_t at = 0; at < page && content.left >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word = cursor_u64(&content);
        word = word == THREAD_ID ? (uint64_t)getpid() : word;
        memcpy(area + at, &word, sizeof word);
        memcpy(area + 2 * page + at, &word, sizeof word);
    }
    return area;
}

static void check_snapshot(struct snapshot *snapshot, const uint8_t *area, size_t page)
{
    require(snapshot->bytes.count <= 3 * PAUSED_COPY_LIMIT);
    vec_for_each (part, &snapshot->parts)
        require(part->offset + part->size <= snapshot->bytes.count);
    for (size_t at = 0; at < 3 * page; at += sizeof(uint64_t)) {
        uint64_t word;
        if (memory_read(snapshot_memory(snapshot), AREA + at, &word, sizeof word))
            require(at / page != 1 && memcmp(&word, area + at, sizeof word) == 0);
    }
}

static void take_go_steps(struct snapshot *snapshot, uint64_t sp, struct cursor choices)
{
    struct go_walk walk = {.knows_thread = true};
    memcpy(&walk.thread, snapshot->findings.items, sizeof walk.thread);
    struct interner kept = {0};
    struct machine machine = {.arch = arch_of_host(), .memory = snapshot_memory(snapshot)};
    machine.registers.values[machine.arch->sp] = sp;
    machine.registers.known = BIT(REGISTER_LIMIT) - 1;
    for (int i = 0; i < STEPS; i++) {
        struct cfi_step step = {
            .value.offset = -8, .target = machine.arch->return_address, .is_address = true};
        struct cfi_rule rule = {.cfa.offset = cursor_u8(&choices),
                                .cfa_register = machine.arch->sp,
                                .return_register = machine.arch->return_address,
                                .origin = RULE_GO_SAVED_SP + (i + choices.left) % 5,
                                .step_count = 1};
        require(go_step(&walk, &machine, cfi_rule_keep(&rule, &step, &kept)) < STACK_END_COUNT);
    }
    interner_free(&kept);
}

void fuzz_outer_stacks(struct cursor input)
{
    size_t page = (size_t)getpagesize();
    uint8_t kind = cursor_u8(&input);
    struct start start = {0};
    cursor_copy(&input, &start, sizeof start);
    uint8_t *area = fill_area(input, page);
    size_t offset = start.sp % page;
    struct memory_span copy = {.address = start.sp,
                               .bytes = {area + offset, MIN(start.copy_size, page - offset)}};

    uint64_t registers[REGISTER_LIMIT];
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        registers[i] = start.sp;
    struct recorded_event event = {.attr.sample_regs_user = arch_unwind_mask(arch_of_host())};
    struct record record = {.event = &event,
                            .sample = {.tid = getpid(),
                                       .user_registers.values = {registers, COUNT_OF(registers)},
                                       .stack = copy.bytes,
                                       .stack_space = copy.bytes.size + (kind & 1)}};
    struct paused_thread *thread = paused_thread_new(getpid(), CLOCK_MONOTONIC);
    thread->state = &(struct thread_stacks){0};
    struct snapshot snapshot = {0};
    require(paused_thread_open(thread));
    thread_stacks_learn(thread, copy, kind / 4 % STACK_END_COUNT,
                        &(struct stack_clues){.interrupted_sp_at = start.interrupted_sp_at,
                                              .go_descriptor = start.go_descriptor,
                                              .has_go_callback = kind & 2});
    thread_stacks_copy(thread, &record, &snapshot);
    check_snapshot(&snapshot, area, page);
    if (snapshot.findings.count)
        take_go_steps(&snapshot, start.sp, input);

    unsigned char is_mapped;
    require(mincore(area + page, page, &is_mapped) == 0 && !(is_mapped & 1));
    snapshot_free(&snapshot);
    paused_thread_free(thread);
    munmap(area, 3 * page);
}
