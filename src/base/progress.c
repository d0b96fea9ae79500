#include "base/progress.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/io.h"
#include "base/text.h"
#include "base/workers.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_DRAWING NS_PER_S
#define DRAWING_INTERVAL (200 * NS_PER_MS)

#define ERASE "\033[K"
/* A line that wrapped could not be erased. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static struct {
    atomic_bool is_on;
    pthread_t painter;
    uint64_t began;

    pthread_mutex_t lock;
    pthread_cond_t ended;
    const char *activity; /* NULL while waiting */
    struct output detail;
    bool is_drawn;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static bool is_in_foreground(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

static void erase(void)
{
    if (line.is_drawn && is_in_foreground())
        write_all(STDERR_FILENO, ERASE, strlen(ERASE));
    line.is_drawn = false;
}

/* The cursor returns to the start, so that what another program prints goes over the line. */
static void draw(void)
{
    char *text = xasprintf("\r" ERASE WRAP_OFF "%" PRIu64 " s: %s%s" WRAP_ON "\r",
                           (monotonic_ns() - line.began) / NS_PER_S, line.activity,
                           output_text(&line.detail));
    line.is_drawn = write_all(STDERR_FILENO, text, strlen(text));
    free(text);
}

static void *paint(void *unused)
{
    pthread_mutex_lock(&line.lock);
    for (uint64_t due = line.began + FIRST_DRAWING; line.is_on;) {
        struct timespec deadline = timespec_from_ns(due);
        if (pthread_cond_clockwait(&line.ended, &line.lock, CLOCK_MONOTONIC, &deadline) == 0)
            continue;
        if (line.activity && is_in_foreground())
            draw();
        due = monotonic_ns() + DRAWING_INTERVAL;
    }
    erase();
    pthread_mutex_unlock(&line.lock);
    return NULL;
}

/* Locks the line, if there is one. */
static bool take_line(void)
{
    if (!line.is_on)
        return false;
    pthread_mutex_lock(&line.lock);
    return true;
}

void progress_end(void)
{
    if (!take_line())
        return;
    line.is_on = false;
    pthread_cond_signal(&line.ended);
    pthread_mutex_unlock(&line.lock);
    pthread_join(line.painter, NULL);
}

void progress_reading(const char *name, uint64_t bytes, uint64_t total)
{
    if (!take_line())
        return;
    line.activity = "reading ";
    line.detail.buffer.count = 0;
    if (total)
        put_format(&line.detail, "%" PRIu64 "%% of ", MIN(bytes * 100 / total, 100));
    else
        put_format(&line.detail, "%s of ", format_size(bytes).text);
    put_name(&line.detail, name, 0);
    pthread_mutex_unlock(&line.lock);
}

void progress_working(const char *activity)
{
    if (!take_line())
        return;
    line.activity = activity;
    line.detail.buffer.count = 0;
    if (!activity)
        erase();
    pthread_mutex_unlock(&line.lock);
}

void progress_waiting(void)
{
    progress_working(NULL);
}

static bool may_reach_terminal(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && !S_ISREG(status.st_mode) &&
           (!S_ISCHR(status.st_mode) || isatty(fd));
}

/* Like write_all(), but never overwrites the line. A message hides the line for a moment. Results
 * that may reach the terminal, perhaps through a pager, remove it for good. */
static bool write_around(int fd, const void *data, size_t size)
{
    if (fd != STDERR_FILENO && line.is_on && may_reach_terminal(fd))
        progress_end();
    if (fd != STDERR_FILENO || !take_line())
        return write_all(fd, data, size);
    erase();
    bool written = write_all(fd, data, size);
    int cause = errno;
    pthread_mutex_unlock(&line.lock);
    errno = cause;
    return written;
}

void progress_begin(void)
{
    if (line.began)
        return;
    line.began = monotonic_ns();
    line.activity = "opening";
    line.detail = output_to_memory();
    output_set_writer(write_around);
    line.is_on = true;
    line.is_on = start_deaf_thread(&line.painter, NULL, paint, NULL) == 0;
}
