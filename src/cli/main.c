#include "base/features.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/crashes.h"
#include "cli/description.h"
#include "cli/pager.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

static int print_overview(int fd, int status)
{
    struct output out = output_to_fd(fd, "standard output");
    put_text(
        &out,
        "Usage: uncork [--no-pager] COMMAND [OPTIONS]\n\nFind out why a program is slow.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        put_format(&out, "  %-14s%s\n", (*command)->name, (*command)->summary);
    put_text(&out, "\nExample:\n  uncork profile -- ./program\n\n"
                   "'uncork COMMAND --help' lists a command's options.\n");
    return finish_output(&out, status);
}

/* In perf's layout and with its names, which other tools search for. */
static void put_build_options(struct output *out)
{
    static const struct {
        const char *name;
        bool is_on;
    } features[] = {
        {"dwarf", true},
        {"libelf", true},
        {"libtraceevent", true},
        {"lzma", true},
        {"zlib", true},
        {"zstd", true},
        {"libcapstone", HAVE_CAPSTONE},
        {"libpfm4", HAVE_LIBPFM},
        {"ncurses", HAVE_NCURSES},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        put_format(out, "%22s: [ %-3s ]\n", features[i].name, features[i].is_on ? "on" : "OFF");
}

/* Answers the words that are no commands. Returns whether `words` starts with one. */
static bool tell_about_itself(char *const *words, const struct host *host, struct output *out)
{
    const char *name = *words;
    if (text_equal(name, "--describe")) {
        describe_commands(out);
    } else if (text_equal(name, "--complete")) {
        complete_words(words + 1, host, out);
    } else if (text_equal(name, "version") || text_equal(name, "--version") ||
               text_equal(name, "-v") || text_equal(name, "-vv")) {
        put_text(out, "uncork version " UNCORK_VERSION "\n");
        if (text_equal(name, "-vv") || (words[1] && text_equal(words[1], "--build-options")))
            put_build_options(out);
    } else {
        return false;
    }
    return true;
}

static bool is_perf_only(const char *name)
{
    static const char *const names[] = {
        "archive", "bench",  "buildid-cache", "c2c",      "check", "config",   "daemon",
        "data",    "ftrace", "iostat",        "kallsyms", "kmem",  "kvm",      "kwork",
        "lock",    "mem",    "probe",         "sched",    "test",  "timechart"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(names[i], name))
            return true;
    return false;
}

static int reject_command(const char *name)
{
    struct suggestion suggestion = {.typed = name};
    for (const struct command *const *command = commands; *command; command++)
        suggestion_offer(&suggestion, (*command)->name);
    if (is_perf_only(name))
        say("uncork does not have perf's command '%s'; 'uncork --help' lists its own", name);
    else if (strchr(name, '/'))
        say("there is no command '%s'; to profile that program: uncork profile -- %s", name, name);
    else if (suggestion.best)
        say("there is no command '%s'; did you mean '%s'?", name, suggestion.best);
    else
        say("there is no command '%s'; 'uncork --help' lists them", name);
    return STATUS_USAGE;
}

static void prepare_process(struct inheritance *inheritance)
{
    inheritance_save(inheritance);
    /* Were a standard descriptor closed, a recording could take its number and receive messages.
     * The stand-in refuses writes, and a workload does not get it. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
    /* Failed writes are reported where they happen, and children must leave a status behind. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* Memory that goes back to the kernel costs a fault for each page when it is next needed. */
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    handle_crashes();
}

static bool is_pager_option(const char *word)
{
    return text_equal(word, "--no-pager") || text_equal(word, "--paginate") ||
           text_equal(word, "-p");
}

static int dispatch(struct invocation *invocation, char **words)
{
    /* perf's --paginate asks for what happens anyway. */
    for (; *words && is_pager_option(*words); words++)
        if (text_equal(*words, "--no-pager"))
            pager_forbid();
    const char *name = *words;
    if (!name)
        return print_overview(STDERR_FILENO, STATUS_USAGE);
    struct output out = output_to_fd(STDOUT_FILENO, "standard output");
    if (tell_about_itself(words, &invocation->host, &out))
        return finish_output(&out, STATUS_OK);

    invocation->arguments = words + 1;
    if (text_equal(name, "help") || text_equal(name, "--help") || text_equal(name, "-h")) {
        if (!words[1])
            return print_overview(STDOUT_FILENO, STATUS_OK);
        name = words[1];
        words[1] = "--help";
    }
    const struct command *command = command_named(commands, name);
    if (!command)
        return reject_command(name);
    const struct command *part = command_named(command->subcommands, *invocation->arguments);
    invocation->arguments += part != NULL;
    invocation->command = part ?: command;
    return invocation->command->run(invocation);
}

int main(int argc, char **argv)
{
    struct invocation invocation = {
        .command_line = argv,
        .host = {.root = secure_getenv("UNCORK_HOST_ROOT")},
    };
    prepare_process(&invocation.inheritance);

    /* Parsing rearranges the words, and recordings store them as typed. */
    char **words = xmemdup(argv + 1, (size_t)argc * sizeof(char *));
    int status = dispatch(&invocation, words);
    progress_end();
    free(words);
    return status;
}
