#include "dwarf/lines.h"

#include "base/text.h"

struct program {
    struct dialect dialect;
    uint8_t instruction_size, line_range;
    int8_t line_base;
    struct bytes operand_counts; /* of the standard opcodes, from 1 */
};

static const char *folder_numbered(const file_vec *folders, uint64_t number)
{
    return number < folders->count ? folders->items[number].name : NULL;
}

/* Before version 5, folder 0 is the compiler's own, and there is no file 0. */
static void read_plain_lists(struct line_table *table, struct cursor *header,
                             const char *build_folder)
{
    file_vec folders = {0};
    vec_push(&folders, (struct line_file){.name = build_folder});
    for (const char *name; *(name = cursor_text(header));)
        vec_push(&folders, (struct line_file){.name = name});
    vec_push(&table->files, (struct line_file){0});
    for (const char *name; *(name = cursor_text(header));) {
        vec_push(&table->files,
                 (struct line_file){folder_numbered(&folders, cursor_varint(header)), name});
        cursor_varint(header); /* its time */
        cursor_varint(header); /* its size */
    }
    vec_free(&folders);
}

/* From version 5, each list starts by saying what its items consist of. */
static void read_described_list(file_vec *list, struct cursor *header, struct unit *unit,
                                struct dialect dialect, const file_vec *folders)
{
    uint8_t field_count = cursor_u8(header);
    struct cursor description = *header;
    for (int i = 0; i < 2 * field_count; i++)
        cursor_varint(header);
    for (uint64_t count = cursor_varint(header); count && count <= header->left; count--) {
        struct cursor fields = description;
        struct line_file *file = vec_extend(list, 1);
        for (int i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_varint(&fields);
            struct value value = take_value(header, cursor_varint(&fields), dialect);
            if (meaning == DW_LNCT_path)
                file->name = unit_text(unit, value);
            else if (meaning == DW_LNCT_directory_index)
                file->folder = folder_numbered(folders, value.number);
        }
    }
}

/* Leaves `bytes` at the first instruction. */
static bool read_header(struct line_table *table, struct program *program, struct cursor *bytes,
                        const struct entry *root)
{
    struct dialect *dialect = &program->dialect;
    uint16_t version = cursor_u16(bytes);
    dialect->version = (uint8_t)version;
    cursor_take(bytes, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment */
    struct cursor header = take_part(bytes, take_number(bytes, dialect->offset_size));
    program->instruction_size = cursor_u8(&header);
    cursor_take(&header, version >= 4 ? 2 : 1); /* about bundles and statements */
    program->line_base = (int8_t)cursor_u8(&header);
    program->line_range = cursor_u8(&header);
    program->operand_counts = cursor_bytes(&header, cursor_u8(&header) - UINT64_C(1));
    if (header.failed || version < 2 || version > 5 || !program->line_range)
        return false;

    if (version < 5) {
        read_plain_lists(table, &header, entry_text(root, ATTR_BUILD_FOLDER));
    } else {
        file_vec folders = {0};
        read_described_list(&folders, &header, root->position.unit, *dialect, &(file_vec){0});
        read_described_list(&table->files, &header, root->position.unit, *dialect, &folders);
        vec_free(&folders);
    }
    return true;
}

struct run {
    struct line_table *table;
    struct line_row row;
    size_t first_row; /* of the sequence */
};

/* Of several rows at one address, the last tells what runs there. */
static void add_row(struct run *run)
{
    struct line_table *table = run->table;
    if (table->rows.count > run->first_row && vec_last(&table->rows).address == run->row.address)
        table->rows.count--;
    vec_push(&table->rows, run->row);
}

static void end_sequence(struct run *run)
{
    struct line_table *table = run->table;
    size_t count = table->rows.count - run->first_row;
    uint64_t start = count ? table->rows.items[run->first_row].address : 0;
    if (is_live_code(start, run->row.address) && table->rows.count <= UINT32_MAX)
        vec_push(&table->sequences,
                 (struct range){start, run->row.address,
                                key_pair((uint32_t)run->first_row, (uint32_t)count)});
    else
        table->rows.count = run->first_row;
    *run =
        (struct run){.table = table, .row = {.file = 1, .line = 1}, .first_row = table->rows.count};
}

static void run_extended(struct run *run, struct cursor instruction)
{
    uint8_t opcode = cursor_u8(&instruction);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(run);
    else if (opcode == DW_LNE_set_address)
        run->row.address = take_number(&instruction, instruction.left);
}

static void run_instruction(struct run *run, const struct program *program, struct cursor *code)
{
    struct line_row *row = &run->row;
    uint64_t first_special = program->operand_counts.size + 1;
    uint8_t opcode = cursor_u8(code);
    if (opcode >= first_special) {
        uint8_t special = (uint8_t)(opcode - first_special);
        row->address += (uint64_t)program->instruction_size * (special / program->line_range);
        row->line += (uint32_t)(program->line_base + special % program->line_range);
        add_row(run);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(run, take_part(code, cursor_varint(code)));
        break;
    case DW_LNS_copy:
        add_row(run);
        break;
    case DW_LNS_advance_pc:
        row->address += program->instruction_size * cursor_varint(code);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)take_signed_varint(code);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_varint(code);
        break;
    case DW_LNS_const_add_pc:
        row->address += program->instruction_size * ((255 - first_special) / program->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_u16(code);
        break;
    default:
        for (int i = 0; i < program->operand_counts.data[opcode - 1]; i++)
            cursor_varint(code);
    }
}

/* Returns the instructions, which are none if the table is damaged. */
static struct cursor open_table(struct line_table *table, struct program *program,
                                struct unit *unit)
{
    struct entry root;
    if (!entry_read_root(&root, unit) || !entry_has(&root, ATTR_LINE_TABLE))
        return (struct cursor){0};
    *program = (struct program){.dialect = unit->dialect};
    table->build_folder = entry_text(&root, ATTR_BUILD_FOLDER);
    struct cursor section = dwarf_at(unit->dwarf, DEBUG_LINE, root.values[ATTR_LINE_TABLE].number);
    struct cursor code = take_table(&section, &program->dialect.offset_size);
    return read_header(table, program, &code, &root) ? code : (struct cursor){0};
}

void line_table_read_files(struct line_table *table, struct unit *unit)
{
    open_table(table, &(struct program){0}, unit);
}

void line_table_read(struct line_table *table, struct unit *unit)
{
    struct program program = {0};
    struct cursor code = open_table(table, &program, unit);
    struct run run = {.table = table, .row = {.file = 1, .line = 1}};
    while (code.left)
        run_instruction(&run, &program, &code);
    ranges_sort(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct range *sequence = ranges_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    const struct line_row *rows = table->rows.items + (sequence->owner >> 32);
    size_t rank = rank_by_key(rows, (uint32_t)sequence->owner, sizeof *rows, 0, address);
    return rank ? &rows[rank - 1] : NULL;
}

const char *line_table_path(struct line_table *table, uint64_t file)
{
    if (file >= table->files.count)
        return NULL;
    struct line_file *listed = &table->files.items[file];
    if (listed->folder && listed->name && *listed->name != '/')
        listed->name = arena_printf(&table->paths, "%s/%s", listed->folder, listed->name);
    listed->folder = NULL;
    return listed->name;
}

/* Takes "." and "folder/.." out, in place. */
static void simplify_path(char *path)
{
    char *start = path + (*path == '/');
    char *end = start;
    size_t depth = 0; /* the folders that ".." can take back */
    for (char *rest = start, *part; (part = strsep(&rest, "/"));) {
        bool goes_up = text_equal(part, "..");
        if (goes_up && depth) {
            end = memrchr(start, '/', (size_t)(end - start)) ?: start;
            depth--;
        } else if (*part && !text_equal(part, ".")) {
            size_t size = strlen(part);
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, part, size) + size;
            depth += !goes_up;
        }
    }
    *end = 0;
}

const char *line_table_full_path(const struct line_table *table, uint64_t file, struct arena *arena)
{
    if (file >= table->files.count || !table->files.items[file].name)
        return NULL;
    const char *name = table->files.items[file].name;
    const char *folder = *name == '/' ? "" : table->files.items[file].folder ?: ".";
    const char *base = table->build_folder ?: ".";
    char *path = !*folder || *folder == '/' || text_equal(folder, base)
                     ? arena_printf(arena, "%s/%s", folder, name)
                     : arena_printf(arena, "%s/%s/%s", base, folder, name);
    simplify_path(path);
    return path;
}

void line_table_free(struct line_table *table)
{
    vec_free(&table->files);
    vec_free(&table->rows);
    vec_free(&table->sequences);
    arena_free(&table->paths);
}
