#include "tasks/tasks.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/extension.h"
#include "tasks/interpreted.h"

#include <stdio.h>
#include <sys/mman.h>

/* The kernel may sample a thread for a moment after it has reported its end. */
#define AFTERLIFE_NS NS_PER_S

static void empty_space(struct tasks *tasks, struct address_space *space)
{
    tasks->inherited_size -= space->inherited_size;
    space->inherited_size = 0;
    space_clear(space);
}

static void inherit_space(struct tasks *tasks, struct address_space *space,
                          const struct address_space *parent)
{
    empty_space(tasks, space);
    space_copy(space, parent);
    space->inherited_size = space->runs.count * vec_item_size(&space->runs);
    tasks->inherited_size += space->inherited_size;
}

static void leave_space(struct tasks *tasks, struct thread *thread)
{
    struct address_space *space = thread->space;
    if (!space || --space->users)
        return;
    sparse_put(&tasks->spaces, (uint32_t)thread->pid, NULL);
    empty_space(tasks, space);
    free(space);
}

static void enter_space(struct tasks *tasks, struct thread *thread, int32_t pid)
{
    struct address_space *space = sparse_get(&tasks->spaces, (uint32_t)pid);
    if (!space)
        sparse_put(&tasks->spaces, (uint32_t)pid, space = xcalloc(1, sizeof *space));
    space->users++;
    leave_space(tasks, thread);
    thread->pid = pid;
    thread->space = space;
}

/* A new one has no name yet. */
static struct thread *find_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    struct thread *thread = tasks_peek(tasks, tid);
    if (!thread) {
        sparse_put(&tasks->threads, (uint32_t)tid, thread = xcalloc(1, sizeof *thread));
        thread->tid = tid;
    }
    if (!thread->space || (thread->pid != pid && pid != -1))
        enter_space(tasks, thread, pid);
    return thread;
}

static void name_by_number(struct tasks *tasks, struct thread *thread)
{
    char name[16];
    snprintf(name, sizeof name, ":%d", thread->tid);
    thread->name = intern_text(&tasks->names, thread->tid ? name : "swapper");
    thread->has_name = !thread->tid;
}

struct thread *tasks_thread(struct tasks *tasks, int32_t pid, int32_t tid)
{
    struct thread *thread = tasks->latest;
    if (thread && thread->tid == tid && thread->pid == pid)
        return thread;
    thread = find_thread(tasks, pid, tid);
    if (!thread->name)
        name_by_number(tasks, thread);
    return tasks->latest = thread;
}

static void apply_comm(struct tasks *tasks, const struct comm_record *comm, uint16_t misc)
{
    struct thread *thread = find_thread(tasks, comm->pid, comm->tid);
    thread->has_ended = false; /* a thread that calls exec takes over the first one's id */
    thread->name = intern_text(&tasks->names, comm->name);
    thread->has_name = true;
    if (misc & PERF_RECORD_MISC_COMM_EXEC)
        empty_space(tasks, thread->space);
}

static void apply_fork(struct tasks *tasks, const struct task_record *task, uint16_t misc)
{
    struct thread parent = *tasks_thread(tasks, task->parent_pid, task->parent_tid);
    struct thread *child = find_thread(tasks, task->pid, task->tid);
    /* A tool made this one up for a task that was running already, with a name and maps of its own.
     */
    bool made_up = misc & PERF_RECORD_MISC_FORK_EXEC || !task->time;
    if (made_up && child->has_name)
        return;
    child->has_ended = false;
    child->has_name = parent.has_name;
    child->name = parent.name;
    if (!parent.has_name)
        name_by_number(tasks, child);
    if (!made_up && child->space != parent.space && task->pid == task->tid)
        inherit_space(tasks, child->space, parent.space);
}

static void apply_exit(struct tasks *tasks, const struct task_record *task, uint64_t time)
{
    struct thread *thread = tasks_peek(tasks, task->tid);
    if (!thread)
        return;
    thread->has_ended = true;
    if (tasks->forgets)
        vec_push(&tasks->endings, (struct thread_ending){time, task->tid});
}

static void free_thread(struct tasks *tasks, struct thread *thread)
{
    leave_space(tasks, thread);
    free(thread);
    tasks->latest = NULL;
}

void tasks_forget_ended(struct tasks *tasks, uint64_t now)
{
    tasks->forgets = true;
    if (!tasks->endings.count || tasks->endings.items->time + 2 * AFTERLIFE_NS > now)
        return;
    size_t kept = 0;
    vec_for_each (ending, &tasks->endings) {
        struct thread *thread = tasks_peek(tasks, ending->tid);
        if (ending->time + AFTERLIFE_NS > now) {
            tasks->endings.items[kept++] = *ending;
        } else if (thread && thread->has_ended) {
            sparse_put(&tasks->threads, (uint32_t)ending->tid, NULL);
            free_thread(tasks, thread);
        }
    }
    tasks->endings.count = kept;
}

bool path_names_file(const char *path)
{
    return *path == '/' && !starts_with(path, "//") && !starts_with(path, "/dev/zero") &&
           !starts_with(path, "/anon_hugepage") && !starts_with(path, "/SYSV");
}

static struct mapping mapping_of(uint64_t start, uint64_t size, struct binary *binary)
{
    return (struct mapping){.start = start,
                            .end = start + size < start ? UINT64_MAX : start + size,
                            .offset = start,
                            .binary = binary};
}

static void change(struct tasks *tasks, struct address_space *space, struct mapping mapping)
{
    space_map(space, mapping);
    space->version = ++tasks->last_version;
}

/* From Linux 6.4 a module's size includes data that lies elsewhere, so its range may cover other
 * code. Its own is in one piece, and ends where the next starts, whichever is listed first. */
static void map_module(struct tasks *tasks, struct mapping module)
{
    const struct mapping *other = space_find(&tasks->kernel, module.start);
    if (other && other->binary->key.kind == BINARY_MODULE)
        change(tasks, &tasks->kernel, (struct mapping){.start = module.start, .end = other->end});
    for (uint64_t at = module.start;
         (other = space_next(&tasks->kernel, at)) && other->start < module.end; at = other->start)
        if (other->start == other->binary->key.base)
            module.end = other->start;
    change(tasks, &tasks->kernel, module);
}

static void map_in_kernel(struct tasks *tasks, const struct mmap_record *mmap)
{
    struct binary_key key = {.kind = BINARY_MODULE,
                             .path = mmap->path,
                             .file = {.build_id = mmap->file.build_id},
                             .base = mmap->start};
    uint64_t size = mmap->size;
    /* The oldest recordings lack the closing bracket. */
    if (starts_with(mmap->path, "[kernel.kallsyms")) {
        key.kind = BINARY_KERNEL;
        key.base = mmap->offset;
        size = size || mmap->start ? size : UINT64_MAX;
    } else if (*mmap->path != '/' && *mmap->path != '[') {
        return;
    }
    struct mapping mapping = mapping_of(mmap->start, size, binaries_get(tasks->binaries, &key));
    if (key.kind == BINARY_MODULE) {
        map_module(tasks, mapping);
        return;
    }

    /* The kernel's range may be given as all memory, before or after its modules. */
    struct address_space before = {0};
    space_copy(&before, &tasks->kernel);
    change(tasks, &tasks->kernel, mapping);
    space_for_each (other, &before)
        if (other->binary->key.kind != BINARY_KERNEL)
            change(tasks, &tasks->kernel, *other);
    space_clear(&before);
}

struct binary *tasks_jit_binary(struct tasks *tasks, int32_t pid, uint64_t generation)
{
    char perf_map[32];
    snprintf(perf_map, sizeof perf_map, "/tmp/perf-%d.map", pid);
    return binaries_get(
        tasks->binaries,
        &(struct binary_key){.kind = BINARY_JIT, .path = perf_map, .file.generation = generation});
}

bool is_generated_code(const struct mmap_record *mmap)
{
    const char *path = mmap->path;
    if (!(mmap->protection & PROT_EXEC))
        return false;
    /* A file in memory is a binary like any other, if it has a build id to show for it. */
    if (path_names_file(path))
        return starts_with(path, "/memfd:") && !mmap->file.build_id.size;
    return *path == '/' || starts_with(path, "[heap") || starts_with(path, "[stack") ||
           starts_with(path, "[anon");
}

bool is_32_bit_vdso(const struct mmap_record *mmap)
{
    return mmap->start <= UINT32_MAX && text_equal(mmap->path, "[vdso]");
}

static void map_in_process(struct tasks *tasks, const struct mmap_record *mmap)
{
    struct address_space *space = tasks_thread(tasks, mmap->pid, mmap->tid)->space;
    struct mapping mapping = mapping_of(mmap->start, mmap->size, NULL);
    struct binary_key key = {.kind = BINARY_MEMORY, .path = mmap->path};
    mapping.role = mmap->protection & PROT_INTERPRETER ? CODE_INTERPRETER : CODE_ORDINARY;
    if (mmap->protection & PROT_INTERPRETED) {
        key = (struct binary_key){.kind = BINARY_SOURCE, .path = mmap->path, .file = mmap->file};
        mapping.offset = mmap->offset;
        mapping.role = CODE_INTERPRETED;
        tasks->has_interpreted_code = true;
    } else if (is_generated_code(mmap)) {
        /* Only the recorder gives a generation to memory without an inode. */
        mapping.binary =
            tasks_jit_binary(tasks, mmap->pid, mmap->file.inode ? 0 : mmap->file.generation);
        tasks->has_generated_code = true;
    } else if (path_names_file(mmap->path)) {
        key = (struct binary_key){.kind = BINARY_FILE, .path = mmap->path, .file = mmap->file};
        mapping.offset = mmap->offset;
    } else if (text_equal(mmap->path, "[vdso]")) {
        key = (struct binary_key){
            .kind = BINARY_VDSO, .path = mmap->path, .file = {.build_id = mmap->file.build_id}};
        key.file = is_32_bit_vdso(mmap) ? VDSO_32_BIT : key.file;
        mapping.offset = 0;
    }
    mapping.binary = mapping.binary ?: binaries_get(tasks->binaries, &key);
    change(tasks, space, mapping);
}

static void apply_ksymbol(struct tasks *tasks, const struct ksymbol_record *symbol)
{
    struct binary_key key = {
        .kind = BINARY_KERNEL_JIT, .path = symbol->name, .base = symbol->start};
    bool removed = symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
    change(tasks, &tasks->kernel,
           mapping_of(symbol->start, symbol->size,
                      removed ? NULL : binaries_get(tasks->binaries, &key)));
}

void tasks_apply(struct tasks *tasks, const struct record *record)
{
    uint16_t misc = record->header->misc;
    switch (record->header->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (record_cpu_mode(misc) == PERF_RECORD_MISC_KERNEL)
            map_in_kernel(tasks, &record->body.mmap);
        else if (record_cpu_mode(misc) != PERF_RECORD_MISC_GUEST_KERNEL)
            map_in_process(tasks, &record->body.mmap);
        break;
    case PERF_RECORD_COMM:
        apply_comm(tasks, &record->body.comm, misc);
        break;
    case PERF_RECORD_FORK:
        apply_fork(tasks, &record->body.task, misc);
        break;
    case PERF_RECORD_KSYMBOL:
        apply_ksymbol(tasks, &record->body.ksymbol);
        break;
    case PERF_RECORD_CGROUP:
        map_put_pointer(&tasks->cgroup_paths, record->body.cgroup.id,
                        intern_text(&tasks->names, record->body.cgroup.path));
        break;
    case PERF_RECORD_EXIT:
        apply_exit(tasks, &record->body.task, record->sample.time);
        break;
    case RECORD_EVENT_TYPE:
        /* An appended run lists the kernel's code again, and may be from another boot. */
        if (is_run_start(record->header))
            change(tasks, &tasks->kernel, (struct mapping){.end = UINT64_MAX});
        break;
    default:
        break;
    }
}

void tasks_free(struct tasks *tasks)
{
    sparse_for_each (thread, &tasks->threads)
        free_thread(tasks, *thread);
    vec_free(&tasks->endings);
    space_clear(&tasks->kernel);
    sparse_free(&tasks->threads);
    sparse_free(&tasks->spaces);
    map_free(&tasks->cgroup_paths);
    interner_free(&tasks->names);
}
