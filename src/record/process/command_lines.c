#include "record/process/command_lines.h"

#include "base/io.h"
#include "base/output.h"
#include "base/secrets.h"
#include "base/text.h"
#include "host/cpu_time.h"
#include "host/namespaces.h"
#include "perfdata/command_log.h"
#include "perfdata/framer.h"

#include <ctype.h>
#include <fcntl.h>

/* Of a longer line the middle is dropped, since a compiler's input comes last. */
#define LINE_LIMIT (16 * KIB)
/* A line is empty for a moment in an exec, and a child without an exec may soon give itself a
 * title.
 */
#define READINGS 3

struct unread_process {
    pid_t pid;
    bool was_running, has_only_forked;
    unsigned readings_left;
    uint64_t logged_hash;
};

static void notice(struct command_lines *lines, struct unread_process process)
{
    uint64_t position = map_get(&lines->positions, (uint32_t)process.pid).number;
    process.readings_left = READINGS;
    if (!position) {
        vec_push(&lines->unread, process);
        map_put_number(&lines->positions, (uint32_t)process.pid, lines->unread.count);
    } else if (!process.has_only_forked) {
        lines->unread.items[position - 1] = process;
    }
}

static void notice_record(struct command_lines *lines, const struct perf_event_header *header)
{
    struct record record;
    if ((header->type != PERF_RECORD_FORK && header->type != PERF_RECORD_COMM) ||
        !record_decode(lines->live, header, &record))
        return;
    const struct task_record *task = &record.body.task;
    const struct comm_record *comm = &record.body.comm;
    bool was_running = !record.sample.time;
    if (header->type == PERF_RECORD_FORK && task->pid == task->tid)
        notice(lines, (struct unread_process){.pid = task->pid, .has_only_forked = true});
    else if (header->type == PERF_RECORD_COMM && comm->pid == comm->tid &&
             (was_running || header->misc & PERF_RECORD_MISC_COMM_EXEC))
        notice(lines, (struct unread_process){.pid = comm->pid, .was_running = was_running});
}

/* Takes words that each end with a NUL. Returns them as one line, for the caller to free. */
static char *join_words(const byte_vec *words)
{
    struct output line = output_to_memory();
    const char *before = "";
    const char *end = (const char *)words->items + words->count;
    for (const char *word = (const char *)words->items; word < end; word += strlen(word) + 1) {
        /* Masking takes time, so it skips the words that are dropped in any case. */
        if (line.buffer.count <= LINE_LIMIT || (size_t)(end - word) - strlen(word) <= LINE_LIMIT) {
            char *masked = mask_secrets(word, before);
            put_text(&line, masked);
            put_char(&line, ' ');
            free(masked);
        }
        before = word;
    }
    vec_for_each (character, &line.buffer)
        *character = isspace(*character) ? ' ' : *character;
    char *text = mask_short_options(trim((char *)output_text(&line)));
    size_t length = strlen(text);
    char *joined = length <= LINE_LIMIT ? xstrdup(text)
                                        : xasprintf("%.*s ... %s", (int)LINE_LIMIT / 2, text,
                                                    text + length - LINE_LIMIT / 2);
    free(text);
    vec_free(&line.buffer);
    return joined;
}

/* Returns NULL if the process is gone. */
static char *read_line(const struct host *host, pid_t pid)
{
    int fd = host_open(host, O_RDONLY, "/proc/%d/cmdline", pid);
    byte_vec words = {0};
    char *line = fd >= 0 && read_to_end(fd, &words) ? join_words(&words) : NULL;
    close_fd(&fd);
    vec_free(&words);
    return line;
}

/* Returns whether to read it again. */
static bool log_line(const struct command_lines *lines, struct unread_process *process,
                     byte_vec *out)
{
    char *line = read_line(lines->host, process->pid);
    if (!line)
        return false;
    /* With the time taken afterwards, a line is never put down to a program that an exec has ended.
     */
    struct logged_command command = {
        .pid = process->pid,
        .time = record_clock_ns(lines->live->events.items[0]->attr.clockid),
        .line = line};
    struct process_stat stat;
    if (*line && process->was_running && process_read_stat(lines->host, process->pid, &stat))
        command.parent = stat.parent;
    uint64_t hash = hash_bytes(line, strlen(line));
    if (*line && hash != process->logged_hash)
        command_log_pack(out, &command);
    process->logged_hash = hash;
    bool may_change = *line ? process->has_only_forked : !process->was_running;
    free(line);
    return may_change && --process->readings_left;
}

void command_lines_follow(struct command_lines *lines, byte_vec *records, size_t start)
{
    for (size_t at = start; lines->host && at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        notice_record(lines, header);
        at += header->size;
    }
    size_t kept = 0;
    vec_for_each (process, &lines->unread) {
        map_remove(&lines->positions, (uint32_t)process->pid);
        if (!log_line(lines, process, records))
            continue;
        lines->unread.items[kept++] = *process;
        map_put_number(&lines->positions, (uint32_t)process->pid, kept);
    }
    lines->unread.count = kept;
}

void command_lines_free(struct command_lines *lines)
{
    vec_free(&lines->unread);
    map_free(&lines->positions);
}
