#include "report/quality.h"

#include "base/escape.h"
#include "profile/builder.h"

#include <fnmatch.h>
#include <inttypes.h>

#define INDENT 30
#define LINE_WIDTH 100

/* One whose functions uncork does not read. */
struct other_runtime {
    const char *name;
    const char *files; /* a pattern */
    const char *remedy;
};

#define VERSIONED(names) "?(lib)@(" names ")*([-0-9.])?(.so*)"

static const struct other_runtime runtimes[] = {
    {.name = "Ruby",
     .files = VERSIONED("ruby"),
     .remedy = "with --yjit-perf, Ruby 3.3 and later writes a perf map that names the methods that "
               "it compiles; rbspy reads the interpreted ones"},
    {.name = "PHP",
     .files = VERSIONED("php?(-fpm|-cgi)"),
     .remedy = "with its JIT on and opcache.jit_debug=16, PHP 8 writes a perf map that names the "
               "functions that it compiles; phpspy reads the interpreted ones"},
    {.name = "Lua",
     .files = VERSIONED("lua?(jit*([-0-9.])?(-beta[0-9]))"),
     .remedy = "LuaJIT writes a perf map that names its traces if it is built with "
               "-DLUAJIT_USE_PERFTOOLS; interpreted functions need a profiler in the program, such "
               "as luajit -jp or one built on debug.sethook"},
    {.name = ".NET",
     .files = "libcoreclr.so",
     .remedy = "start it with DOTNET_PerfMapEnabled=1 and DOTNET_EnableWriteXorExecute=0, and it "
               "writes a perf map that names its methods"},
};

static const struct other_runtime *other_runtime_in(const struct binary *binary)
{
    for (size_t i = 0; binary->key.kind == BINARY_FILE && i < COUNT_OF(runtimes); i++)
        if (fnmatch(runtimes[i].files, binary->name, FNM_EXTMATCH) == 0)
            return &runtimes[i];
    return NULL;
}

static double percent(uint64_t part, const struct quality *quality)
{
    return 100.0 * (double)part / (double)quality->samples;
}

/* Frees the text. */
static void put_wrapped(struct output *out, char *whole, int first_indent)
{
    int indent = first_indent;
    for (const char *rest = whole; *rest; indent = first_indent + 2) {
        size_t room = LINE_WIDTH - (size_t)indent;
        const char *space = strlen(rest) > room ? memrchr(rest, ' ', room) : NULL;
        size_t size = space ? (size_t)(space - rest) : strlen(rest);
        put_repeated(out, ' ', indent);
        put_bytes(out, rest, size);
        put_char(out, '\n');
        rest += size + !!space;
    }
    free(whole);
}

static void put_reason(struct output *out, double share, const char *flaw, const char *text)
{
    put_wrapped(out, xasprintf("%.2f%% %s: %s.", share, flaw, text), INDENT + 2);
}

/* Their own code has names, so the table shows no flaw. */
static void put_other_runtimes(struct output *out, const struct profile *profile)
{
    struct map seen = {0};
    vec_for_each (frame, &profile->frames) {
        if (!frame->binary || map_get(&seen, (uintptr_t)frame->binary).number)
            continue;
        map_put_number(&seen, (uintptr_t)frame->binary, true);
        const struct other_runtime *runtime = other_runtime_in(frame->binary);
        if (!runtime || map_get(&seen, (uintptr_t)runtime).number)
            continue;
        map_put_number(&seen, (uintptr_t)runtime, true);
        put_char(out, '\n');
        put_wrapped(out,
                    xasprintf("uncork does not read the functions of %s programs: %s.",
                              runtime->name, runtime->remedy),
                    0);
    }
    map_free(&seen);
}

static void put_binary(struct output *out, const struct quality *quality,
                       const struct binary_quality *entry)
{
    struct binary *binary = entry->binary;
    put_format(out, "%8.2f%% %8.2f%% %7.2f%%  ", percent(entry->samples, quality),
               percent(binary_quality_truncated(entry), quality), percent(entry->unnamed, quality));
    put_name(out,
             !binary                           ? "[unknown]"
             : binary->key.kind == BINARY_FILE ? binary->path
                                               : binary->name,
             0);
    put_char(out, '\n');
    for (enum stack_end end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
        if (entry->truncated[end])
            put_reason(out, percent(entry->truncated[end], quality), "truncated",
                       stack_end_explanation(end));
    if (entry->unnamed)
        put_reason(out, percent(entry->unnamed, quality), "unnamed",
                   missing_name_explanation(binary));
}

bool print_quality(struct output *out, struct session *session)
{
    struct quality *quality = &session->quality;
    struct profile profile;
    profile_build(&profile, session, &(struct profile_options){.stacks = true});
    vec_for_each (bucket, &profile.buckets)
        profile_names(&profile, bucket->leaf);

    quality_judge(quality, session->source->symbols);
    quality_sort(quality);
    const struct tally *tally = &session->source->tally;
    if (quality->samples && !session_is_merge(session))
        put_format(out, "# The recording has %" PRIu64 " samples: %s.\n", tally->samples,
                   tally_summary(tally).text);
    if (quality->samples)
        put_format(out,
                   "# Shares of the %" PRIu64
                   " selected samples:\n#\n# Samples Truncated  Unnamed  Binary\n",
                   quality->samples);
    vec_for_each (entry, &quality->by_binary)
        if (entry->samples || binary_quality_truncated(entry))
            put_binary(out, quality, entry);
    put_other_runtimes(out, &profile);
    profile_free(&profile);
    bool has_samples = quality->samples;
    /* The warning would only point here. */
    quality_free(quality);
    return has_samples;
}
