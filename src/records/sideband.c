#include "records/sideband.h"

#include <sys/mman.h>

static int32_t take_id(struct cursor *cursor)
{
    return (int32_t)cursor_u32(cursor);
}

static struct words take_words(struct cursor *cursor, size_t words_each)
{
    uint64_t count = cursor_u64(cursor);
    const uint64_t *items = cursor_take_array(cursor, count, 8 * words_each);
    return (struct words){.items = items, .count = items ? count * words_each : 0};
}

static void decode_identity(struct cursor *cursor, uint16_t misc, struct file_identity *file)
{
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        const uint8_t *field = cursor_take(cursor, 4 + sizeof file->build_id.bytes);
        if (field)
            file->build_id = build_id_from(field + 4, field[0]);
    } else {
        file->major = cursor_u32(cursor);
        file->minor = cursor_u32(cursor);
        file->inode = cursor_u64(cursor);
        file->generation = cursor_u64(cursor);
    }
}

static void decode_mmap(struct cursor *cursor, const struct perf_event_header *header,
                        struct mmap_record *mmap)
{
    mmap->pid = take_id(cursor);
    mmap->tid = take_id(cursor);
    mmap->start = cursor_u64(cursor);
    mmap->size = cursor_u64(cursor);
    mmap->offset = cursor_u64(cursor);
    if (header->type == PERF_RECORD_MMAP2) {
        decode_identity(cursor, header->misc, &mmap->file);
        mmap->protection = cursor_u32(cursor);
        mmap->flags = cursor_u32(cursor);
    } else if (!(header->misc & PERF_RECORD_MISC_MMAP_DATA)) {
        mmap->protection = PROT_EXEC;
    }
    mmap->path = cursor_text(cursor);
}

size_t sideband_decode(const struct perf_event_header *header, union sideband *body)
{
    struct cursor cursor = record_body(header);
    memset(body, 0, sizeof *body);
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        decode_mmap(&cursor, header, &body->mmap);
        break;
    case PERF_RECORD_COMM:
        body->comm.pid = take_id(&cursor);
        body->comm.tid = take_id(&cursor);
        body->comm.name = cursor_text(&cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        body->task.pid = take_id(&cursor);
        body->task.parent_pid = take_id(&cursor);
        body->task.tid = take_id(&cursor);
        body->task.parent_tid = take_id(&cursor);
        body->task.time = cursor.left ? cursor_u64(&cursor) : 0;
        break;
    case PERF_RECORD_LOST:
        body->lost.id = cursor_u64(&cursor);
        body->lost.count = cursor_u64(&cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        body->lost.count = cursor_u64(&cursor);
        break;
    case PERF_RECORD_SWITCH:
        break;
    case PERF_RECORD_SWITCH_CPU_WIDE:
        body->context_switch.other_pid = take_id(&cursor);
        body->context_switch.other_tid = take_id(&cursor);
        break;
    case PERF_RECORD_NAMESPACES:
        body->namespaces.pid = take_id(&cursor);
        body->namespaces.tid = take_id(&cursor);
        body->namespaces.links = take_words(&cursor, 2);
        break;
    case PERF_RECORD_KSYMBOL:
        body->ksymbol.start = cursor_u64(&cursor);
        body->ksymbol.size = cursor_u32(&cursor);
        body->ksymbol.kind = cursor_u16(&cursor);
        body->ksymbol.flags = cursor_u16(&cursor);
        body->ksymbol.name = cursor_text(&cursor);
        break;
    case PERF_RECORD_CGROUP:
        body->cgroup.id = cursor_u64(&cursor);
        body->cgroup.path = cursor_text(&cursor);
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        body->deferred.cookie = cursor_u64(&cursor);
        body->deferred.chain = take_words(&cursor, 1);
        break;
    default:
        return header->size;
    }
    return cursor.failed ? 0 : ALIGN_UP(header->size - cursor.left, 8);
}

static void encode_identity(byte_vec *out, const struct file_identity *file)
{
    if (file->build_id.size) {
        pack_bytes(out, (uint8_t[4]){file->build_id.size}, 4);
        pack_bytes(out, file->build_id.bytes, sizeof file->build_id.bytes);
    } else {
        pack_u32(out, file->major);
        pack_u32(out, file->minor);
        pack_u64(out, file->inode);
        pack_u64(out, file->generation);
    }
}

static void encode_mmap(byte_vec *out, uint32_t type, const struct mmap_record *mmap)
{
    pack_bytes(out, (int32_t[]){mmap->pid, mmap->tid}, 8);
    pack_bytes(out, (uint64_t[]){mmap->start, mmap->size, mmap->offset}, 24);
    if (type == PERF_RECORD_MMAP2) {
        encode_identity(out, &mmap->file);
        pack_u32(out, mmap->protection);
        pack_u32(out, mmap->flags);
    }
    pack_text(out, mmap->path);
}

bool sideband_encode(const struct perf_event_attr *attr, uint32_t type, const union sideband *body,
                     const struct sample *sample, byte_vec *out)
{
    bool has_build_id = type == PERF_RECORD_MMAP2 && body->mmap.file.build_id.size;
    size_t start =
        record_begin(out, type, sample->misc | (has_build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
    const struct task_record *task = &body->task;
    switch (type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        encode_mmap(out, type, &body->mmap);
        break;
    case PERF_RECORD_COMM:
        pack_bytes(out, (int32_t[]){body->comm.pid, body->comm.tid}, 8);
        pack_text(out, body->comm.name);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        pack_bytes(out, (int32_t[]){task->pid, task->parent_pid, task->tid, task->parent_tid}, 16);
        pack_u64(out, task->time);
        break;
    case PERF_RECORD_CGROUP:
        pack_u64(out, body->cgroup.id);
        pack_text(out, body->cgroup.path);
        break;
    case PERF_RECORD_LOST:
        pack_u64(out, body->lost.id);
        pack_u64(out, body->lost.count);
        break;
    default:
        pack_u64(out, body->lost.count);
    }
    return record_end_with_id(out, start, attr, sample);
}
