#include "report/quality.h"

#include "base/escape.h"
#include "profile/builder.h"

#include <inttypes.h>

#define INDENT 30
#define LINE_WIDTH 100

static double percent(uint64_t part, const struct quality *quality)
{
    return 100.0 * (double)part / (double)quality->samples;
}

static void put_reason(struct output *out, double share, const char *flaw, const char *text)
{
    char *whole = xasprintf("%.2f%% %s: %s.", share, flaw, text);
    int indent = INDENT + 2;
    for (const char *rest = whole; *rest; indent = INDENT + 4) {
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
    profile_free(&profile);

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
    bool has_samples = quality->samples;
    /* The warning would only point here. */
    quality_free(quality);
    return has_samples;
}
