#include "unwind/frame_size.h"

#include "unwind/x86_state.h"

#define CODE_LIMIT MIB
/* Stands for an offset that is not known, or that differs between paths. */
#define VARIES INT32_MAX

/* Offsets from the stack pointer at the function's entry. */
struct pointers {
    int32_t sp, bp;
};

struct place {
    uint64_t offset;
    struct x86_instruction instruction;
    bool is_reached;
    struct pointers before;
};

struct flow {
    struct x86_terms terms;
    VEC(struct place) places;
    u32_vec pending;
    struct place switches; /* where all computed jumps lead */
    bool is_confused;
};

static struct x86_value value_of(int32_t offset)
{
    return offset == VARIES ? (struct x86_value){.term = X86_BP}
                            : (struct x86_value){.term = X86_SP, .offset = offset};
}

static int32_t offset_of(struct x86_value value)
{
    return value.term == X86_SP ? value.offset : VARIES;
}

static struct pointers pointers_after(struct flow *flow, const struct place *place)
{
    struct x86_state state = x86_state_at_start();
    state.registers[X86_SP] = value_of(place->before.sp);
    state.registers[X86_BP] = value_of(place->before.bp);
    flow->terms.addresses.count = 0;
    x86_state_apply(&state, &flow->terms, &place->instruction);
    return (struct pointers){.sp = offset_of(state.registers[X86_SP]),
                             .bp = offset_of(state.registers[X86_BP])};
}

/* Returns whether that is news. */
static bool merge(struct place *place, struct pointers pointers)
{
    if (place->is_reached) {
        pointers.sp = pointers.sp == place->before.sp ? pointers.sp : VARIES;
        pointers.bp = pointers.bp == place->before.bp ? pointers.bp : VARIES;
        if (pointers.sp == place->before.sp && pointers.bp == place->before.bp)
            return false;
    }
    place->before = pointers;
    place->is_reached = true;
    return true;
}

static struct place *place_holding(const struct flow *flow, uint64_t offset)
{
    size_t rank = vec_rank(&flow->places, offset, offset);
    struct place *place = rank ? &flow->places.items[rank - 1] : NULL;
    return place && offset - place->offset < place->instruction.size ? place : NULL;
}

static void reach(struct flow *flow, uint64_t offset, struct pointers pointers)
{
    struct place *place = place_holding(flow, offset);
    if (place && place->offset != offset)
        flow->is_confused = true;
    else if (place && merge(place, pointers))
        vec_push(&flow->pending, (uint32_t)(place - flow->places.items));
}

static void follow_pending(struct flow *flow)
{
    while (flow->pending.count) {
        const struct place *place = &flow->places.items[flow->pending.items[--flow->pending.count]];
        const struct x86_instruction *instruction = &place->instruction;
        struct pointers after = pointers_after(flow, place);
        uint64_t next = place->offset + instruction->size;
        uint16_t opcode = instruction->opcode;
        if (!x86_never_falls_through(instruction))
            reach(flow, next, after);
        if (opcode == 0xe9 || opcode == 0xeb || x86_is_branch(instruction))
            reach(flow, next + (uint64_t)instruction->immediate, after);
        /* Once the frame is gone, it is a tail call. */
        else if (opcode == 0xff && instruction->variant == 4 && after.sp)
            merge(&flow->switches, after);
    }
}

static bool is_padding(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0x90 || instruction->opcode == 0xcc ||
           instruction->opcode == X86_ESCAPED + 0x1f;
}

/* The code does not show where a switch leads, so all that nothing else reaches may be a case. */
static void follow_switches(struct flow *flow)
{
    struct pointers assumed = flow->switches.before;
    vec_for_each (place, &flow->places) {
        if (!place->is_reached && !is_padding(&place->instruction)) {
            reach(flow, place->offset, assumed);
            follow_pending(flow);
        }
    }
    flow->is_confused |= assumed.sp == VARIES || flow->switches.before.sp != assumed.sp;
}

uint32_t frame_size_at(const struct arch *arch, struct bytes code, uint64_t offset)
{
    struct flow flow = {.terms.arch = arch, .is_confused = code.size > CODE_LIMIT};
    for (size_t at = 0; at < code.size && !flow.is_confused;) {
        struct place *place = vec_extend(&flow.places, 1);
        place->offset = at;
        flow.is_confused = !x86_decode((struct bytes){code.data + at, code.size - at},
                                       arch->word_size == 8, &place->instruction);
        at += place->instruction.size;
    }
    reach(&flow, 0, (struct pointers){.sp = 0, .bp = VARIES});
    follow_pending(&flow);
    if (flow.switches.is_reached)
        follow_switches(&flow);

    const struct place *place = place_holding(&flow, offset);
    bool is_known = place && place->is_reached && place->before.sp <= 0 && !flow.is_confused;
    uint32_t size = is_known ? arch->word_size - (uint32_t)place->before.sp : 0;
    vec_free(&flow.terms.addresses);
    vec_free(&flow.places);
    vec_free(&flow.pending);
    return size;
}
