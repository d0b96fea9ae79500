#include "cli/messages.h"

#include "base/escape.h"
#include "base/intern.h"
#include "base/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static int verbose_flags;

static struct {
    pthread_mutex_t lock;
    bool is_on;
    struct output text;
} hold = {.lock = PTHREAD_MUTEX_INITIALIZER, .text.fd = -1};

static void write_out(const byte_vec *text)
{
    struct output out = output_to_fd(STDERR_FILENO, "standard error");
    if (text->count)
        put_bytes(&out, text->items, text->count);
    struct error nowhere_to_report;
    output_close(&out, &nowhere_to_report);
}

/* `profile` meets each twice: while it records, and in the recording. */
static bool is_wanted_notice(const char *message)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct interner said;
    pthread_mutex_lock(&lock);
    size_t count = said.values.count;
    bool is_wanted = verbose_flags && intern_text_id(&said, message) == count;
    pthread_mutex_unlock(&lock);
    return is_wanted;
}

static void say_message(void *context, const char *message)
{
    if (starts_with(message, NOTICE_PREFIX) && !is_wanted_notice(message))
        return;
    struct output line = output_to_memory();
    put_text(&line, "uncork: ");
    put_escaped(&line, message, ESCAPE_MESSAGE);
    put_char(&line, '\n');

    pthread_mutex_lock(&hold.lock);
    bool is_held = hold.is_on;
    if (is_held)
        put_text(&hold.text, output_text(&line));
    pthread_mutex_unlock(&hold.lock);
    if (!is_held)
        write_out(&line.buffer);
    vec_free(&line.buffer);
}

const struct notes notes_to_stderr = {.say = say_message};

void say(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say_message(NULL, message);
}

bool parse_verbose_option(void *field, const char *text, struct error *error)
{
    return parse_count_option(&verbose_flags, text, error);
}

const struct option verbose_option_table[] = {
    {.letter = 'v',
     .name = "verbose",
     .help = "also say how the samples were taken, and what was not allowed",
     .parse = parse_verbose_option,
     .value = VALUE_NONE},
    {0},
};

int verbosity(void)
{
    return verbose_flags;
}

void hold_messages(void)
{
    pthread_mutex_lock(&hold.lock);
    hold.is_on = true;
    pthread_mutex_unlock(&hold.lock);
}

void release_messages(void)
{
    pthread_mutex_lock(&hold.lock);
    byte_vec held = hold.text.buffer;
    hold.text = output_to_memory();
    hold.is_on = false;
    pthread_mutex_unlock(&hold.lock);
    write_out(&held);
    vec_free(&held);
}
