#include "report/script/record_text.h"

#include "base/escape.h"

#include <inttypes.h>
#include <sys/mman.h>

static void put_mmap(struct output *out, const struct perf_event_header *header,
                     const struct mmap_record *mmap)
{
    const struct file_identity *file = &mmap->file;
    put_format(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap->pid, mmap->tid,
               mmap->start, mmap->size, mmap->offset);
    if (header->type == PERF_RECORD_MMAP) {
        put_format(out, "]: %c ", header->misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x');
    } else {
        if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            put_format(out, " <%s>", build_id_text(&file->build_id).text);
        else
            put_format(out, " %02x:%02x %" PRIu64 " %" PRIu64, file->major, file->minor,
                       file->inode, file->generation);
        put_format(out, "]: %c%c%c%c ", mmap->protection & PROT_READ ? 'r' : '-',
                   mmap->protection & PROT_WRITE ? 'w' : '-',
                   mmap->protection & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p');
    }
    put_name(out, mmap->path, 0);
}

static void put_switch(struct output *out, const struct perf_event_header *header,
                       const struct switch_record *other)
{
    bool leaves = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
    bool preempted = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    put_format(out, " %-11s", !leaves ? "IN" : preempted ? "OUT preempt" : "OUT");
    if (header->type == PERF_RECORD_SWITCH_CPU_WIDE)
        put_format(out, "  %s pid/tid: %5d/%-5d", leaves ? "next" : "prev", other->other_pid,
                   other->other_tid);
}

static void put_namespaces(struct output *out, const struct namespaces_record *namespaces)
{
    static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    size_t count = namespaces->links.count / 2;
    put_format(out, " %d/%d - nr_namespaces: %zu\n\t\t[", namespaces->pid, namespaces->tid, count);
    for (size_t i = 0; i < count; i++)
        put_format(out, "%s%zu/%s: %" PRIu64 "/%#" PRIx64,
                   !i      ? ""
                   : i % 4 ? ", "
                           : ", \n\t\t ",
                   i, i < COUNT_OF(names) ? names[i] : "UNKNOWN", namespaces->links.items[2 * i],
                   namespaces->links.items[2 * i + 1]);
    put_char(out, ']');
}

void put_record_text(struct output *out, const struct record *record)
{
    const struct perf_event_header *header = record->header;
    const union sideband *body = &record->body;
    put_format(out, "PERF_RECORD_%s", record_type_name(header->type) ?: "UNKNOWN");
    switch (header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        put_mmap(out, header, &body->mmap);
        break;
    case PERF_RECORD_COMM:
        put_text(out, header->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec: " : ": ");
        put_name(out, body->comm.name, 0);
        put_format(out, ":%d/%d", body->comm.pid, body->comm.tid);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        put_format(out, "(%d:%d):(%d:%d)", body->task.pid, body->task.tid, body->task.parent_pid,
                   body->task.parent_tid);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        put_format(out, " lost %" PRIu64, body->lost.count);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        put_switch(out, header, &body->context_switch);
        break;
    case PERF_RECORD_NAMESPACES:
        put_namespaces(out, &body->namespaces);
        break;
    case PERF_RECORD_CGROUP:
        put_format(out, " cgroup: %" PRIu64 " ", body->cgroup.id);
        put_name(out, body->cgroup.path, 0);
        break;
    case PERF_RECORD_KSYMBOL:
        put_format(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", body->ksymbol.start,
                   body->ksymbol.size, body->ksymbol.kind, body->ksymbol.flags);
        put_name(out, body->ksymbol.name, 0);
        break;
    default:
        break;
    }
    put_char(out, '\n');
}
