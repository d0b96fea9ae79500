#include "record/warning_log.h"

#include "base/text.h"
#include "perfdata/extension.h"

static void hear(void *context, const char *message)
{
    struct warning_log *log = context;
    pthread_mutex_lock(&log->lock);
    note(log->passed_to, "%s", message);
    if (starts_with(message, WARNING_PREFIX)) {
        message += strlen(WARNING_PREFIX);
        extension_pack(&log->records, EXTENSION_WARNING,
                       (struct bytes){(const uint8_t *)message, strlen(message)});
    }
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
