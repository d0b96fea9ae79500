#include "compare/rounds.h"

#include "base/clock.h"
#include "base/text.h"

#include <unistd.h>

struct runner {
    char **words;
    size_t contender;
};

struct rounds {
    struct comparison *comparison;
    struct trials *trials;
    VEC(struct runner) runners; /* in this round's order */
    unsigned short seed[3];
};

static bool needs_shell(const char *command)
{
    static const char *const built_in[] = {":",      ".",    "cd",     "exec",   "exit",
                                           "export", "eval", "set",    "ulimit", "umask",
                                           "unset",  "wait", "command"};
    command += strspn(command, " \t");
    size_t length = strcspn(command, " \t");
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        if (length == strlen(built_in[i]) && starts_with(command, built_in[i]))
            return true;
    return strpbrk(command, "|&;<>()$`\\\"'*?[]#~{}!\n") || memchr(command, '=', length);
}

static char **words_of(const char *command, bool with_shell, struct arena *arena)
{
    char *copy = arena_strdup(arena, command);
    if (with_shell)
        return arena_copy(arena, (char *[]){"/bin/sh", "-c", copy, NULL}, 4 * sizeof(char *));
    char **words = arena_alloc(arena, (strlen(command) / 2 + 2) * sizeof *words);
    for (char **word = words; (*word = next_item(&copy, " \t"));)
        word++;
    return words;
}

/* A shell takes time to start, so either every command has one or none has. */
static void line_up(struct rounds *rounds)
{
    struct comparison *comparison = rounds->comparison;
    bool with_shell = false;
    vec_for_each (contender, &comparison->contenders)
        with_shell |= needs_shell(contender->command);
    for (size_t i = 0; i < comparison->contenders.count; i++)
        vec_push(&rounds->runners, (struct runner){words_of(comparison->contenders.items[i].command,
                                                            with_shell, &comparison->arena),
                                                   i});
}

/* With a fixed order, anything else that alternates, such as the CPU, would favour one command. */
static void shuffle(struct rounds *rounds)
{
    for (size_t i = rounds->runners.count; i > 1; i--) {
        struct runner *other = &rounds->runners.items[(size_t)(erand48(rounds->seed) * (double)i)];
        struct runner last = rounds->runners.items[i - 1];
        rounds->runners.items[i - 1] = *other;
        *other = last;
    }
}

static bool run_round(struct rounds *rounds, bool counts, struct error *error)
{
    struct comparison *comparison = rounds->comparison;
    const struct trials *trials = rounds->trials;
    if (counts)
        shuffle(rounds);
    vec_for_each (runner, &rounds->runners) {
        struct contender *contender = &comparison->contenders.items[runner->contender];
        if (!trials_run(rounds->trials, runner->words, contender->label, error))
            return false;
        for (size_t metric = 0; counts && metric < trials->values.count; metric++) {
            series *runs = vec_slot(&contender->runs, metric);
            vec_push(runs, trials->values.items[metric]);
        }
    }
    if (!comparison->metrics.count)
        vec_append(&comparison->metrics, trials->metrics.items, trials->metrics.count);
    comparison->rounds += counts;
    return true;
}

static bool is_over(struct comparison *comparison, const struct round_options *options,
                    uint64_t spent_ns, uint64_t round_ns)
{
    /* Checking the verdict gets slower as rounds add up, so it is done less and less often. */
    bool is_due = comparison->rounds % (comparison->rounds / 64 + 1) == 0;
    if (options->rounds) {
        comparison->end = END_ROUNDS;
        return comparison->rounds == options->rounds;
    }
    comparison->end = is_due && comparison_is_clear(comparison) ? END_CLEAR : END_BUDGET;
    return comparison->end == END_CLEAR ||
           (comparison->rounds >= LEAST_ROUNDS && spent_ns + round_ns > options->budget_ns);
}

static bool keep_whole_rounds(struct comparison *comparison, struct error *error)
{
    comparison->end = END_INTERRUPTED;
    vec_for_each (contender, &comparison->contenders)
        vec_for_each (runs, &contender->runs)
            runs->count = comparison->rounds;
    return comparison->rounds >= LEAST_ROUNDS ||
           fail(error, "interrupted before there were %d runs of each command", LEAST_ROUNDS);
}

bool rounds_run(struct comparison *comparison, struct trials *trials,
                const struct round_options *options, struct error *error)
{
    uint64_t start = monotonic_ns();
    struct rounds rounds = {
        .comparison = comparison, .trials = trials, .seed = {getpid(), start >> 16, start}};
    line_up(&rounds);
    bool ok = true;
    for (int i = 0; ok && i < options->warm_ups; i++)
        ok = run_round(&rounds, false, error);
    for (bool over = false; ok && !over;) {
        uint64_t round_start = monotonic_ns();
        ok = run_round(&rounds, true, error);
        uint64_t now = monotonic_ns();
        comparison->seconds = (double)(now - start) / NS_PER_S;
        over = ok && is_over(comparison, options, now - start, now - round_start);
        if (options->on_round)
            options->on_round(comparison);
    }
    vec_free(&rounds.runners);
    return ok || (trials->signal && keep_whole_rounds(comparison, error));
}
