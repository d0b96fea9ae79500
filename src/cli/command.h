/* What a subcommand is, and what each of them uses to talk to the user. */
#pragma once

#include "base/tty.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "host/host.h"
#include "workload/inheritance.h"

/* Exit statuses without a workload; workload.h has the others. */
enum { STATUS_OK, STATUS_FAILURE, STATUS_USAGE };

struct invocation {
    const struct command *command;
    char **arguments;          /* after the subcommand's name; ends with NULL */
    char *const *command_line; /* all of it, as typed */
    struct inheritance inheritance;
    struct host host;
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;   /* what follows its name; a line for each form */
    const char *example; /* whole lines */
    struct option_syntax syntax;
    int (*run)(struct invocation *invocation);
    const struct command *const *subcommands; /* ends with NULL; or is NULL */
};

/* Fills `settings`, and leaves the other words in `arguments`. Returns false when the subcommand
 * should return `*status` at once: after printing its help, or a mistake. */
bool command_parse(struct invocation *invocation, void *settings, int *status);

/* These print, and return the status to exit with. */
int usage_error(const struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2);
int report_failure(const struct error *error, int status);

/* Standard output, through a pager if it is a terminal. */
struct output paged_output(void);
/* Closes the results, and waits for their pager. A failed write turns `status` into a failure. */
int finish_output(struct output *out, int status);

/* Tunes the heap, watches for stalls, and shows the progress of slow work until results reach the
 * terminal. */
void prepare_to_read(void);
