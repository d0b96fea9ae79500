#include "stat/title.h"

#include "base/secrets.h"

static void put_ids(struct output *title, const char *label, const int *ids, size_t count)
{
    put_text(title, label);
    for (size_t i = 0; i < count; i++)
        put_format(title, "%s%d", i ? "," : "", ids[i]);
    put_char(title, '\'');
}

void put_stat_title(struct output *title, const struct measurement *measurement)
{
    const struct target_options *target = measurement->options.target;
    const pid_vec *pids = &measurement->target.pids;
    char *const *command = measurement->options.workload.command;
    switch (measurement->target.kind) {
    case TARGET_COMMAND:
        for (char *const *word = command; *word; word++) {
            char *masked = mask_secrets(*word, word == command ? "" : word[-1]);
            put_format(title, "%c%s", word == command ? '\'' : ' ', masked);
            free(masked);
        }
        put_char(title, '\'');
        break;
    case TARGET_PROCESSES:
        put_ids(title, "process id '", pids->items, measurement->target.named_count);
        break;
    case TARGET_THREADS:
        put_ids(title, "thread id '", target->tids.items, target->tids.count);
        break;
    default:
        if (target->has_uid && target->uid != ANY_USER)
            put_format(title, "user id '%u'", target->uid);
        else if (target->cpus.count)
            put_ids(title, "'CPU(s) ", target->cpus.items, target->cpus.count);
        else
            put_text(title, "'system wide'");
    }
}
