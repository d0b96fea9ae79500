#include "cli/command.h"

#include "base/progress.h"
#include "cli/crashes.h"
#include "cli/pager.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

int usage_error(const struct invocation *invocation, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say("%s\nSee 'uncork %s --help'.", message, invocation->command->name);
    return STATUS_USAGE;
}

int report_failure(const struct error *error, int status)
{
    say("%s", error->message);
    return status;
}

struct output paged_output(void)
{
    struct output out = output_to_fd(STDOUT_FILENO, "standard output");
    pager_attach(&out);
    return out;
}

int finish_output(struct output *out, int status)
{
    struct error error;
    struct error of_pager = {0};
    bool is_written = output_close(out, &error);
    bool was_paged = pager_finish(&of_pager);
    if (*of_pager.message)
        return report_failure(&of_pager, STATUS_FAILURE);
    /* Whoever quits a pager early still gets the warnings that follow. */
    if (is_written || (was_paged && error.code == EPIPE))
        return status;
    /* A reader that has seen enough, as `head` does, deserves no message. */
    return error.code == EPIPE ? 128 + SIGPIPE : report_failure(&error, STATUS_FAILURE);
}

static void put_lines(struct output *out, const char *lines, const char *first_prefix,
                      const char *prefix, const char *name)
{
    for (const char *line = lines, *end = ""; line; line = *end ? end + 1 : NULL) {
        end = strchrnul(line, '\n');
        put_format(out, "%s%s%s%.*s\n", line == lines ? first_prefix : prefix, name,
                   *name && end > line ? " " : "", (int)(end - line), line);
    }
}

static int print_help(const struct command *command)
{
    struct output out = paged_output();
    put_lines(&out, command->usage, "Usage: uncork ", "       uncork ", command->name);
    put_format(&out, "\n%s.\n", command->summary);
    options_print(&command->syntax, &out);
    put_text(&out, "\nExample:\n");
    put_lines(&out, command->example, "  ", "  ", "");
    return finish_output(&out, STATUS_OK);
}

bool command_parse(struct invocation *invocation, void *settings, int *status)
{
    struct error error;
    switch (options_parse(&invocation->command->syntax, invocation->arguments, settings, &error)) {
    case OPTIONS_WANT_HELP:
        *status = print_help(invocation->command);
        return false;
    case OPTIONS_WRONG:
        *status = usage_error(invocation, "%s", error.message);
        return false;
    default:
        return true;
    }
}

void prepare_to_read(void)
{
    /* Tables grow by doubling. Mapped apart, they move without a copy and leave no hole. */
    mallopt(M_MMAP_THRESHOLD, 64 * KIB);
    /* What one thread has freed can then serve another. */
    mallopt(M_ARENA_MAX, 1);
    /* Small blocks would be set aside when freed, and all visited again later. */
    mallopt(M_MXFAST, 0);
    handle_stalls();
    if (is_live_terminal(STDERR_FILENO))
        progress_begin();
}
