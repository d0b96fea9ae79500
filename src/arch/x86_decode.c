#include "arch/x86_decode.h"

#include "base/cursor.h"

#define SIZE_LIMIT 15

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/* What follows each opcode:
 *   .  nothing       m  ModRM             p  it is a prefix        x  it is not supported
 *   b  a byte        B  ModRM and that    w  two bytes             e  three bytes
 *   z  2 or 4 bytes  Z  ModRM and that    v  2, 4 or 8 bytes       a  an address
 *   t  ModRM, and for TEST an immediate */
/* clang-format off */
static const char forms[] =
    "mmmmbz..mmmmbz.x" "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
    "................" "................" "..mmppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZBBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.mmBZe.w..b.." "mmmmbb..mmmmmmmm" "bbbbbbbbzzxb...." "p.pp..tt......mm"
    /* After 0F. */
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

struct decoder {
    struct cursor code;
    bool is_64_bit, has_short_operand, has_short_address;
    uint8_t rex;
};

static uint8_t skip_prefixes(struct decoder *decoder)
{
    for (;;) {
        uint8_t byte = cursor_u8(&decoder->code);
        bool is_rex = decoder->is_64_bit && byte >> 4 == 4;
        if (!is_rex && forms[byte] != 'p')
            return byte;
        decoder->rex = is_rex ? byte : 0;
        decoder->has_short_operand |= byte == 0x66;
        decoder->has_short_address |= byte == 0x67;
    }
}

/* Reads the opcode of the given map, and returns its form. */
static char take_vector_opcode(struct decoder *decoder, unsigned map)
{
    uint8_t opcode = cursor_u8(&decoder->code);
    return map == 1 ? forms[X86_ESCAPED + opcode] : map == 3 ? 'B' : 'm';
}

static char take_opcode(struct decoder *decoder, uint16_t *opcode)
{
    struct cursor *code = &decoder->code;
    uint8_t first = skip_prefixes(decoder);
    *opcode = X86_OTHER;
    if (first == 0x0f) {
        uint8_t second = cursor_u8(code);
        if (second == 0x38 || second == 0x3a)
            return take_vector_opcode(decoder, second == 0x38 ? 2 : 3);
        *opcode = X86_ESCAPED + second;
    } else if ((first == 0xc4 || first == 0xc5 || first == 0x62) &&
               (decoder->is_64_bit || (code->left && *code->next >= 0xc0))) {
        uint8_t map = cursor_u8(code) & 7;
        cursor_take(code, first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2);
        return take_vector_opcode(decoder, first == 0xc5 ? 1 : map);
    } else {
        *opcode = first;
    }
    return forms[*opcode];
}

static uint8_t extended(const struct decoder *decoder, unsigned number, uint8_t rex_bit)
{
    return (uint8_t)((number & 7) | (decoder->rex & rex_bit ? 8 : 0));
}

static int32_t take_signed(struct cursor *code, size_t size)
{
    if (size == 1 || size == 4)
        return size == 1 ? (int8_t)cursor_u8(code) : (int32_t)cursor_u32(code);
    if (size == 2)
        return cursor_u16(code);
    cursor_take(code, size);
    return 0;
}

static void take_operands(struct decoder *decoder, struct x86_instruction *instruction)
{
    uint8_t modrm = cursor_u8(&decoder->code);
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    instruction->variant = modrm >> 3 & 7;
    instruction->reg = extended(decoder, instruction->variant, REX_R);
    instruction->is_memory = mode != 3;
    if (instruction->is_memory && decoder->has_short_address && !decoder->is_64_bit)
        cursor_fail(&decoder->code);
    if (instruction->is_memory && base == X86_SP) {
        uint8_t sib = cursor_u8(&decoder->code);
        instruction->has_index = extended(decoder, sib >> 3, REX_X) != X86_SP;
        base = sib & 7;
    }
    bool lacks_base = mode == 0 && base == X86_BP;
    instruction->base = lacks_base ? X86_NO_BASE : extended(decoder, base, REX_B);
    instruction->displacement =
        take_signed(&decoder->code, lacks_base || mode == 2 ? 4 : mode == 1);
}

static size_t immediate_size(const struct decoder *decoder, char form,
                             const struct x86_instruction *instruction)
{
    size_t usual = decoder->has_short_operand && !(decoder->rex & REX_W) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return decoder->rex & REX_W ? 8 : usual;
    case 'a':
        return (decoder->is_64_bit ? 8U : 4U) >> decoder->has_short_address;
    case 't':
        return instruction->variant > 1 ? 0 : instruction->opcode == 0xf6 ? 1 : usual;
    default:
        return 0;
    }
}

bool x86_decode(struct bytes code, bool is_64_bit, struct x86_instruction *instruction)
{
    struct decoder decoder = {.code = cursor_over(code.data, MIN(code.size, SIZE_LIMIT)),
                              .is_64_bit = is_64_bit};
    *instruction = (struct x86_instruction){.base = X86_NO_BASE};
    char form = take_opcode(&decoder, &instruction->opcode);
    instruction->is_wide = is_64_bit ? decoder.rex & REX_W : !decoder.has_short_operand;
    instruction->reg = extended(&decoder, instruction->opcode, REX_B);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        take_operands(&decoder, instruction);
    instruction->immediate =
        take_signed(&decoder.code, immediate_size(&decoder, form, instruction));
    instruction->size = (uint8_t)(decoder.code.next - code.data);
    return form != 'x' && !decoder.code.failed;
}
