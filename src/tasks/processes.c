#include "tasks/processes.h"

#include "perfdata/command_log.h"

static struct program *add_program(struct processes *processes, struct process *process,
                                   uint64_t begin)
{
    struct program *program = arena_alloc(&processes->arena, sizeof *program);
    *program =
        (struct program){.process = process,
                         .earlier = map_get(&processes->latest, (uint32_t)process->pid).pointer,
                         .begin = begin};
    process->last = program;
    map_put_pointer(&processes->latest, (uint32_t)process->pid, program);
    vec_push(&processes->programs, program);
    return program;
}

static struct program *add_process(struct processes *processes, int32_t pid, uint64_t begin)
{
    struct process *process = arena_alloc(&processes->arena, sizeof *process);
    *process = (struct process){.pid = pid, .begin = begin};
    return add_program(processes, process, begin);
}

struct program *processes_current(struct processes *processes, int32_t pid)
{
    return map_get(&processes->latest, (uint32_t)pid).pointer ?: add_process(processes, pid, 0);
}

static void apply_fork(struct processes *processes, const struct record *record)
{
    const struct task_record *task = &record->body.task;
    if (task->pid != task->tid || task->pid == task->parent_pid)
        return;
    const struct program *parent = processes_current(processes, task->parent_pid);
    /* perf makes one up for each process that was running already. */
    if (record->header->misc & PERF_RECORD_MISC_FORK_EXEC || !task->time) {
        processes_current(processes, task->pid)->process->parent = parent->process;
        return;
    }
    struct program *child = add_process(processes, task->pid, record->sample.time);
    child->process->parent = parent->process;
    child->forked_from = parent;
    child->name = parent->name;
}

static void apply_comm(struct processes *processes, const struct record *record)
{
    const struct comm_record *comm = &record->body.comm;
    if (comm->pid != comm->tid)
        return;
    struct program *program = processes_current(processes, comm->pid);
    if (record->header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        program = add_program(processes, program->process, record->sample.time);
        program->process->end = 0; /* an exec in another thread ends the first one */
    }
    program->name = intern_text(&processes->texts, comm->name);
}

/* Other threads may outlive the first. */
static void apply_exit(struct processes *processes, const struct record *record)
{
    const struct task_record *task = &record->body.task;
    struct process *process = processes_current(processes, task->pid)->process;
    if (task->pid == task->tid || process->end)
        process->end = record->sample.time;
}

void processes_apply(struct processes *processes, const struct record *record)
{
    if (!processes->are_followed)
        return;
    if (record->header->type == PERF_RECORD_FORK)
        apply_fork(processes, record);
    else if (record->header->type == PERF_RECORD_COMM)
        apply_comm(processes, record);
    else if (record->header->type == PERF_RECORD_EXIT)
        apply_exit(processes, record);
}

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(((const struct logged_command *)right)->time,
                   ((const struct logged_command *)left)->time);
}

/* A line is that of the program that ran when it was read, and of several the last counts. They
 * come latest first, so `reached` has for each pid the program to go back from. */
static void give_line(struct processes *processes, struct map *reached,
                      const struct logged_command *command)
{
    uint32_t pid = (uint32_t)command->pid;
    struct program *program =
        map_get(reached, pid).pointer ?: map_get(&processes->latest, pid).pointer;
    if (!program)
        return;
    while (program->begin > command->time && program->earlier)
        program = program->earlier;
    map_put_pointer(reached, pid, program);
    if (program->begin > command->time || program->line)
        return;
    program->line = intern_text(&processes->texts, command->line);
    processes->has_lines = true;
    const struct program *parent = map_get(&processes->latest, (uint32_t)command->parent).pointer;
    if (command->parent && parent && !program->process->parent)
        program->process->parent = parent->process;
}

bool processes_finish(struct processes *processes, const struct metadata *metadata)
{
    if (!processes->are_followed)
        return true;
    VEC(struct logged_command) commands = {0};
    bool is_whole = true;
    vec_for_each (message, &metadata->command_logs) {
        struct cursor cursor = cursor_over(message->data, message->size);
        for (struct logged_command command; command_log_next(&cursor, &command);)
            vec_push(&commands, command);
        is_whole &= !cursor.failed;
    }
    struct map reached = {0};
    vec_sort(&commands, compare_latest_first);
    vec_for_each (command, &commands)
        give_line(processes, &reached, command);
    vec_for_each (program, &processes->programs)
        if (!(*program)->line && (*program)->forked_from)
            (*program)->line = (*program)->forked_from->line;
    map_free(&reached);
    vec_free(&commands);
    return is_whole;
}

void processes_free(struct processes *processes)
{
    if (!processes)
        return;
    vec_free(&processes->programs);
    map_free(&processes->latest);
    interner_free(&processes->texts);
    arena_free(&processes->arena);
    free(processes);
}
