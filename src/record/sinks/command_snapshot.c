#include "record/sinks/command_snapshot.h"

#include "base/clock.h"
#include "perfdata/command_log.h"
#include "perfdata/extension.h"

#define LEAST_TO_SWEEP 64
/* A line can come this much before the records about its process. */
#define LONGEST_LEAD (5 * NS_PER_S)

static struct logged_command *command_of(const struct command_snapshot *commands, int32_t pid)
{
    return map_get(&commands->by_pid, (uint32_t)pid).pointer;
}

static void forget_if_older(struct command_snapshot *commands, int32_t pid, uint64_t time)
{
    struct logged_command *command = command_of(commands, pid);
    if (!command || command->time >= time)
        return;
    map_remove(&commands->by_pid, (uint32_t)pid);
    free((char *)command->line);
    free(command);
}

static bool is_running(const struct tasks *tasks, int32_t pid)
{
    return sparse_get(&tasks->spaces, (uint32_t)pid);
}

static void sweep(struct command_snapshot *commands, const struct tasks *tasks, uint64_t now)
{
    u32_vec ended = {0};
    map_for_each (entry, &commands->by_pid)
        if (!is_running(tasks, (int32_t)entry->key))
            vec_push(&ended, (uint32_t)entry->key);
    vec_for_each (pid, &ended)
        forget_if_older(commands, (int32_t)*pid, now - MIN(now, LONGEST_LEAD));
    vec_free(&ended);
    commands->kept_count = commands->by_pid.count;
}

void command_snapshot_apply(struct command_snapshot *commands, const struct tasks *tasks,
                            const struct record *record)
{
    const struct perf_event_header *header = record->header;
    if (header->type == PERF_RECORD_FORK)
        forget_if_older(commands, record->body.task.tid, record->sample.time);
    if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
        forget_if_older(commands, record->body.comm.pid, record->sample.time);

    struct bytes message = extension_content(header, EXTENSION_COMMANDS);
    struct cursor cursor = cursor_over(message.data, message.size);
    for (struct logged_command command; command_log_next(&cursor, &command);) {
        forget_if_older(commands, command.pid, UINT64_MAX);
        command.line = xstrdup(command.line);
        map_put_pointer(&commands->by_pid, (uint32_t)command.pid,
                        xmemdup(&command, sizeof command));
        if (commands->by_pid.count > 2 * commands->kept_count + LEAST_TO_SWEEP)
            sweep(commands, tasks, command.time);
    }
}

void command_snapshot_describe(const struct command_snapshot *commands, const struct tasks *tasks,
                               byte_vec *out)
{
    map_for_each (entry, &commands->by_pid)
        if (is_running(tasks, (int32_t)entry->key))
            command_log_pack(out, entry->value.pointer);
}

void command_snapshot_free(struct command_snapshot *commands)
{
    map_for_each (entry, &commands->by_pid) {
        struct logged_command *command = entry->value.pointer;
        free((char *)command->line);
        free(command);
    }
    map_free(&commands->by_pid);
}
