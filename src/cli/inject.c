#include "inject/inject.h"

#include "cli/commands.h"
#include "cli/read_options.h"

#define FIELD(member) offsetof(struct inject_options, member)
static const struct option options[] = {
    OPTION('o', "output", "FILE", output, parse_text_option,
           "write there (default: a pipe's format, to standard output)"),
    FLAG('b', "build-ids", build_ids, "add the build ids of the sampled binaries"),
    FLAG(0, "buildid-all", all_build_ids, "add those of all mapped binaries"),
    FLAG('j', "jit", jit, "add the functions of jitdump files, in jitted-PID-0.so"),
    OPTION(0, "kallsyms", "FILE", source.symbols.kallsyms, parse_text_option,
           "a copy of the recorded machine's /proc/kallsyms"),
    OPTION('k', "vmlinux", "FILE", source.symbols.vmlinux, parse_text_option,
           "the recorded kernel, with its symbols"),
    ACCEPTED(0, "ignore-vmlinux", VALUE_NONE),
    {0},
};

static int run(struct invocation *invocation)
{
    struct inject_options settings = {.output = "-"};
    struct error error;
    int status;
    if (!parse_reading_command(invocation, &settings, &settings.source.input, &status))
        return status;
    prepare_to_read();
    return inject(&settings, &error) ? STATUS_OK : report_failure(&error, STATUS_FAILURE);
}

const struct command inject_command = {
    .name = "inject",
    .summary = "Copy a recording of perf's, and add its names and build ids",
    .usage = "[-b] [--jit] [-i FILE] [-o FILE]",
    .example = "uncork inject --jit -i perf.data -o perf.jit.data",
    .syntax = {(const struct option_group[]){{"Output", options},
                                             {"Input", input_option_table, FIELD(source.input)},
                                             {NULL, verbose_option_table},
                                             {0}},
               " -B --mmap2-buildids --mmap2-buildid-all -s --sched-stat --guest-data --guestmount "
               "--itrace --known-build-ids --strip --vm-time-correlation "},
    .run = run,
};
