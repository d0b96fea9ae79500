#include "record/warning_log.h"

#include "base/text.h"
#include "perfdata/extension.h"

static void keep(struct warning_log *log, const char *message, const char *prefix,
                 enum extension_kind kind)
{
    if (!starts_with(message, prefix))
        return;
    message += strlen(prefix);
    extension_pack(&log->records, kind,
                   (struct bytes){.data = (const uint8_t *)message, .size = strlen(message)});
}

static void hear(void *context, const char *message)
{
    struct warning_log *log = context;
    pthread_mutex_lock(&log->lock);
    note(log->passed_to, "%s", message);
    keep(log, message, WARNING_PREFIX, EXTENSION_WARNING);
    keep(log, message, NOTICE_PREFIX, EXTENSION_NOTICE);
    pthread_mutex_unlock(&log->lock);
}

void warning_log_init(struct warning_log *log, const struct notes *passed_to)
{
    *log = (struct warning_log){.notes = {.say = hear, .context = log},
                                .passed_to = passed_to,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
}

void warning_log_take(struct warning_log *log, byte_vec *out)
{
    pthread_mutex_lock(&log->lock);
    vec_append(out, log->records.items, log->records.count);
    log->records.count = 0;
    pthread_mutex_unlock(&log->lock);
}

void warning_log_free(struct warning_log *log)
{
    vec_free(&log->records);
}
