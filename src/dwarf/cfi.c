#include "dwarf/cfi.h"

#include "dwarf/encoding.h"

#define REMEMBERED_LIMIT 16
#define OPERAND_MASK 0x3f

enum whereabouts {
    UNSAID,
    UNDEFINED,
    UNCHANGED,
    AT_OFFSET,
    IS_OFFSET,
    IN_REGISTER,
    AT_RESULT,
    IS_RESULT
};

/* An expression is known by its distance from the family's instructions. */
struct rule_state {
    uint64_t cfa_register;
    int64_t cfa_offset, cfa_expression;
    bool has_cfa, cfa_is_result;
    uint8_t whereabouts[REGISTER_LIMIT];
    int32_t operands[REGISTER_LIMIT];
};

struct run {
    const struct frame_table *table;
    const struct frame_family *family;
    uint64_t row_start, row_end, wanted;
    struct rule_state row, initial, remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
    bool is_past; /* the next row starts after the wanted address */
};

static void set(struct run *run, uint64_t number, enum whereabouts whereabouts, int64_t operand)
{
    if (number >= REGISTER_LIMIT)
        return;
    run->row.whereabouts[number] = whereabouts;
    run->row.operands[number] = (int32_t)operand;
}

static void restore(struct run *run, uint64_t number)
{
    if (number < REGISTER_LIMIT)
        set(run, number, run->initial.whereabouts[number], run->initial.operands[number]);
}

static void move_to(struct run *run, uint64_t address)
{
    run->is_past = address > run->wanted;
    if (run->is_past)
        run->row_end = MIN(run->row_end, address);
    else
        run->row_start = address;
}

static void advance(struct run *run, uint64_t units)
{
    move_to(run, run->row_start + units * run->family->code_unit);
}

static int64_t take_offset(const struct run *run, struct cursor *code, bool is_signed)
{
    uint64_t units = is_signed ? (uint64_t)take_signed_varint(code) : cursor_varint(code);
    return (int64_t)(units * (uint64_t)run->family->data_unit);
}

static int64_t take_expression(const struct run *run, struct cursor *code)
{
    int64_t distance = code->next - run->family->instructions.next;
    if (!cursor_bytes(code, cursor_varint(code)).size || distance != (int32_t)distance)
        cursor_fail(code);
    return distance;
}

static bool change_register(struct run *run, uint8_t opcode, struct cursor *code)
{
    uint64_t number = cursor_varint(code);
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set(run, number, AT_OFFSET, take_offset(run, code, opcode == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set(run, number, IS_OFFSET, take_offset(run, code, opcode == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set(run, number, opcode == DW_CFA_expression ? AT_RESULT : IS_RESULT,
            take_expression(run, code));
        return true;
    case DW_CFA_register:
        set(run, number, IN_REGISTER, (int64_t)cursor_varint(code));
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set(run, number, opcode == DW_CFA_undefined ? UNDEFINED : UNCHANGED, 0);
        return true;
    case DW_CFA_restore_extended:
        restore(run, number);
        return true;
    default:
        return opcode == DW_CFA_GNU_args_size;
    }
}

static void change_cfa(struct run *run, uint8_t opcode, struct cursor *code)
{
    struct rule_state *row = &run->row;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
        opcode == DW_CFA_def_cfa_register) {
        row->cfa_register = cursor_varint(code);
        row->has_cfa = true;
        row->cfa_is_result = false;
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        row->cfa_offset = (int64_t)cursor_varint(code);
    else if (opcode != DW_CFA_def_cfa_register)
        row->cfa_offset = take_offset(run, code, true);
}

static bool follow_extended(struct run *run, uint8_t opcode, struct cursor *code)
{
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* signatures are masked off anyway */
        return true;
    case DW_CFA_set_loc:
        move_to(run, frame_table_take_address(run->table, code, run->family->address_encoding));
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(run, take_number(code, BIT(opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_remember_state:
        if (run->remembered_count == REMEMBERED_LIMIT)
            return false;
        run->remembered[run->remembered_count++] = run->row;
        return true;
    case DW_CFA_restore_state:
        if (!run->remembered_count)
            return false;
        run->row = run->remembered[--run->remembered_count];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        change_cfa(run, opcode, code);
        return true;
    case DW_CFA_def_cfa_expression:
        run->row.cfa_expression = take_expression(run, code);
        run->row.has_cfa = run->row.cfa_is_result = true;
        return true;
    default:
        return change_register(run, opcode, code);
    }
}

static bool follow(struct run *run, struct cursor code)
{
    while (code.left && !run->is_past) {
        uint8_t opcode = cursor_u8(&code);
        uint8_t operand = opcode & OPERAND_MASK;
        if (opcode >= DW_CFA_restore)
            restore(run, operand);
        else if (opcode >= DW_CFA_offset)
            set(run, operand, AT_OFFSET, take_offset(run, &code, false));
        else if (opcode >= DW_CFA_advance_loc)
            advance(run, operand);
        else if (!follow_extended(run, opcode, &code))
            return false;
    }
    return !code.failed;
}

static bool find_row(struct run *run, struct frame_table *table, uint64_t address)
{
    struct frame_description description;
    if (!frame_table_find(table, address, &description))
        return false;
    /* Field by field, since most of it is room that is seldom used. */
    run->table = table;
    run->family = description.family;
    run->row_start = description.start;
    run->row_end = description.end;
    run->wanted = address;
    run->row = run->initial = (struct rule_state){0};
    run->remembered_count = 0;
    run->is_past = false;
    if (!follow(run, run->family->instructions))
        return false;
    run->initial = run->row;
    return follow(run, description.instructions) && run->row.has_cfa;
}

struct cfi_value cfi_expression_keep(struct bytes expression, struct interner *kept)
{
    return (struct cfi_value){.expression =
                                  interned(kept, intern(kept, expression.data, expression.size)),
                              .size = (uint32_t)expression.size};
}

static struct cfi_value expression_at(const struct run *run, int64_t distance,
                                      struct interner *kept)
{
    struct cursor code = frame_table_rest(run->table, run->family->instructions.next + distance);
    return cfi_expression_keep(cursor_bytes(&code, cursor_varint(&code)), kept);
}

static struct cfi_step step_for(const struct run *run, uint32_t target, struct interner *kept)
{
    enum whereabouts whereabouts = run->row.whereabouts[target];
    int32_t operand = run->row.operands[target];
    struct cfi_step step = {.value = {0},
                            .target = target,
                            .is_address = whereabouts == AT_OFFSET || whereabouts == AT_RESULT};
    if (whereabouts == IN_REGISTER) {
        uint8_t read[] = {DW_OP_bregx, (uint8_t)MIN((uint32_t)operand, REGISTER_LIMIT), 0};
        step.value = cfi_expression_keep((struct bytes){read, sizeof read}, kept);
    } else if (whereabouts == AT_RESULT || whereabouts == IS_RESULT) {
        step.value = expression_at(run, operand, kept);
    } else {
        step.value.offset = operand;
    }
    return step;
}

struct cfi_row cfi_row_at(struct frame_table *table, uint64_t address, const struct arch *arch,
                          struct interner *kept)
{
    struct run run;
    const struct rule_state *row = &run.row;
    if (!find_row(&run, table, address) || run.family->return_register >= REGISTER_LIMIT)
        return (struct cfi_row){0};
    struct cfi_rule rule = {.return_register = (uint8_t)run.family->return_register,
                            .is_signal_frame = run.family->is_signal_frame};
    if (row->cfa_is_result) {
        rule.cfa = expression_at(&run, row->cfa_expression, kept);
    } else if (row->cfa_register < REGISTER_LIMIT && row->cfa_offset == (int32_t)row->cfa_offset) {
        rule.cfa_register = (uint8_t)row->cfa_register;
        rule.cfa.offset = (int32_t)row->cfa_offset;
    } else {
        return (struct cfi_row){0};
    }
    enum whereabouts of_return = row->whereabouts[rule.return_register];
    rule.is_outermost =
        of_return == UNDEFINED || (of_return == UNSAID && rule.return_register == arch->pc);

    struct cfi_step steps[REGISTER_LIMIT];
    for (uint32_t target = 0; target <= MAX(arch->pc, rule.return_register); target++) {
        bool is_cfa = row->whereabouts[target] == IS_OFFSET && !row->operands[target];
        if (row->whereabouts[target] > UNCHANGED && !(target == arch->sp && is_cfa))
            steps[rule.step_count++] = step_for(&run, target, kept);
    }
    return (struct cfi_row){.rule = cfi_rule_keep(&rule, steps, kept),
                            .start = run.row_start,
                            .size = run.row_end - run.row_start};
}

bool cfi_covers(struct frame_table *table, uint64_t address)
{
    return frame_table_find(table, address, &(struct frame_description){0});
}

bool cfi_row_starts_at(struct frame_table *table, uint64_t address)
{
    struct run run;
    return find_row(&run, table, address) && run.row_start == address;
}

const struct cfi_rule *cfi_rule_keep(const struct cfi_rule *draft, const struct cfi_step *steps,
                                     struct interner *kept)
{
    struct cfi_rule rule = *draft;
    bool is_plain = true;
    rule.lowest = INT32_MAX;
    rule.highest = INT32_MIN;
    for (const struct cfi_step *step = steps; step < steps + rule.step_count; step++) {
        is_plain &= step->is_address && !step->value.expression;
        rule.loaded |= BIT(step->target);
        rule.lowest = MIN(rule.lowest, step->value.offset);
        rule.highest = MAX(rule.highest, step->value.offset);
    }
    rule.loaded = is_plain ? rule.loaded : 0;

    uint8_t joined[sizeof rule + REGISTER_LIMIT * sizeof *steps];
    size_t steps_size = rule.step_count * sizeof *steps;
    memcpy(mempcpy(joined, &rule, sizeof rule), steps, steps_size);
    return interned(kept, intern(kept, joined, sizeof rule + steps_size));
}
