#include "dwarf/form.h"

static uint64_t take_three_bytes(struct cursor *cursor)
{
    bool is_little = (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != cursor->swapped;
    uint64_t two = cursor_u16(cursor);
    uint64_t one = cursor_u8(cursor);
    return is_little ? one << 16 | two : two << 8 | one;
}

static uint64_t skip(struct cursor *cursor, uint64_t size)
{
    cursor_take(cursor, size);
    return 0;
}

static uint64_t take_number_in(struct cursor *cursor, uint64_t form, struct dialect dialect)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return cursor_u8(cursor);
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return cursor_u16(cursor);
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return take_three_bytes(cursor);
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return cursor_u32(cursor);
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return cursor_u64(cursor);
    case DW_FORM_addr:
        return take_number(cursor, dialect.address_size);
    case DW_FORM_ref_addr:
        return take_number(cursor,
                           dialect.version > 2 ? dialect.offset_size : dialect.address_size);
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_GNU_ref_alt:
        return take_number(cursor, dialect.offset_size);
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return cursor_varint(cursor);
    case DW_FORM_sdata:
        return (uint64_t)take_signed_varint(cursor);
    case DW_FORM_data16:
        return skip(cursor, 16);
    case DW_FORM_block1:
        return skip(cursor, cursor_u8(cursor));
    case DW_FORM_block2:
        return skip(cursor, cursor_u16(cursor));
    case DW_FORM_block4:
        return skip(cursor, cursor_u32(cursor));
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return skip(cursor, cursor_varint(cursor));
    default:
        cursor_fail(cursor);
        return 0;
    }
}

struct value take_value(struct cursor *cursor, uint64_t form, struct dialect dialect)
{
    if (form == DW_FORM_indirect)
        form = cursor_varint(cursor);
    if (form == DW_FORM_string)
        return (struct value){.form = form, .text = cursor_text(cursor)};
    return (struct value){.form = form, .number = take_number_in(cursor, form, dialect)};
}
