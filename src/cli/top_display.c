#include "cli/top_display.h"

#include "base/clock.h"
#include "base/io.h"
#include "cli/command.h"
#include "tui/top.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#define REDRAW_INTERVAL_MS 200

struct news {
    struct top_status status;
    uint64_t version;
    bool is_last, prints_table;
};

struct top_display {
    struct top_display_options options;
    pthread_t thread;
    int doorbell;
    struct termios modes;
    _Atomic bool has_stopped;

    pthread_mutex_t lock;
    struct news news;

    /* The thread's own. */
    struct output out;
    uint64_t tables;
    struct error error;
};

/* Also returns for a key, or when a screen is due to be redrawn. */
static struct news await_news(struct top_display *display, struct terminal *terminal)
{
    struct pollfd watched[] = {
        {.fd = display->doorbell, .events = POLLIN},
        {.fd = terminal ? terminal_input_fd(terminal) : -1, .events = POLLIN}};
    poll(watched, COUNT_OF(watched), terminal ? REDRAW_INTERVAL_MS : -1);
    eventfd_read(display->doorbell, &(eventfd_t){0});
    pthread_mutex_lock(&display->lock);
    struct news news = display->news;
    pthread_mutex_unlock(&display->lock);
    return news;
}

static void print_tables(struct top_display *display, const struct top_status *status)
{
    const struct top_display_options *options = &display->options;
    struct top_view view = {0};
    uint32_t event = 0;
    do {
        top_sink_view(options->list, event, -1, &view);
        print_top_table(&display->out, status, &options->list->ranking, &view, options->entries);
    } while (++event < view.event_count);
    top_view_free(&view);
    output_flush(&display->out);
    display->has_stopped = display->out.failure || ++display->tables == options->table_limit;
}

/* A slow reader misses tables, and then gets the latest. */
static struct news show_tables(struct top_display *display)
{
    for (uint64_t shown = 0;;) {
        struct news news = await_news(display, NULL);
        if (news.is_last)
            return news;
        if (news.version != shown && !display->has_stopped)
            print_tables(display, &news.status);
        shown = news.version;
    }
}

static struct news show_screen(struct top_display *display)
{
    const struct top_display_options *options = &display->options;
    struct news news = {0};
    struct terminal *terminal = terminal_open(wants_colour(STDOUT_FILENO), &display->error);
    if (!terminal) {
        display->has_stopped = true;
        return news;
    }
    struct top_screen *screen = top_screen_open(terminal, options->list);
    while (!news.is_last && top_screen_update(screen, &news.status))
        news = await_news(display, terminal);
    display->has_stopped = !news.is_last;
    top_screen_close(screen);
    terminal_close(terminal);
    return news;
}

static void *run(void *context)
{
    struct top_display *display = context;
    pthread_setname_np(pthread_self(), "uncork-display");
    struct news last = display->options.wants_screen ? show_screen(display) : show_tables(display);
    if (last.prints_table && !display->has_stopped)
        print_tables(display, &last.status);
    return NULL;
}

struct top_display *top_display_start(const struct top_display_options *options,
                                      struct error *error)
{
    struct top_display *display = xmalloc(sizeof *display);
    *display = (struct top_display){.options = *options,
                                    .doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .out = output_to_fd(STDOUT_FILENO, "standard output")};
    if (options->wants_screen)
        tcgetattr(STDOUT_FILENO, &display->modes);
    if (display->doorbell >= 0)
        errno = pthread_create(&display->thread, NULL, run, display);
    if (!errno)
        return display;
    error_set_errno(error, "cannot start a thread");
    close_fd(&display->doorbell);
    free(display);
    return NULL;
}

bool top_display_update(struct top_display *display, const struct top_status *status,
                        uint64_t version)
{
    pthread_mutex_lock(&display->lock);
    if (version != display->news.version)
        eventfd_write(display->doorbell, 1);
    display->news = (struct news){.status = *status, .version = version};
    pthread_mutex_unlock(&display->lock);
    return !display->has_stopped;
}

bool top_display_finish(struct top_display *display, const struct top_status *last,
                        uint64_t timeout_ns)
{
    pthread_mutex_lock(&display->lock);
    display->news.is_last = true;
    display->news.prints_table = last;
    if (last)
        display->news.status = *last;
    pthread_mutex_unlock(&display->lock);
    eventfd_write(display->doorbell, 1);
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + timeout_ns);
    return pthread_timedjoin_np(display->thread, NULL, &deadline) == 0;
}

int top_display_close(struct top_display *display, int status, int failure)
{
    if (*display->error.message)
        status = report_failure(&display->error, failure);
    status = finish_output(&display->out, status);
    close(display->doorbell);
    free(display);
    return status;
}

void top_display_abandon(struct top_display *display, int status)
{
    if (display->options.wants_screen)
        tcsetattr(STDOUT_FILENO, TCSANOW, &display->modes);
    pthread_detach(display->thread);
    _exit(status);
}
