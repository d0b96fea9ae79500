/* Counts events in this very process: cc count.c -luncork */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <uncork/uncork.h>

static void touch_pages(size_t count)
{
    size_t size = count * (size_t)getpagesize();
    volatile char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += (size_t)getpagesize())
        memory[at] = 1;
}

int main(int argc, char **argv)
{
    struct uncork_error error;
    const char *names = argc > 1 ? argv[1] : "task-clock,page-faults";
    struct uncork_events *events = uncork_events_open(names, NULL, &error);

    bool ok = events && uncork_events_start(events, &error);
    touch_pages(1000);
    ok = ok && uncork_events_stop(events, &error);
    touch_pages(500); /* not counted */
    ok = ok && uncork_events_read(events, &error);

    const struct uncork_count *count;
    for (size_t i = 0; ok && (count = uncork_events_count(events, i)); i++)
        if (count->is_counted)
            printf("%s %.2f %s\n", count->event, count->value, count->unit);
    fprintf(stderr, ok ? "%s" : "%s\n", ok ? uncork_events_warnings(events) : error.message);
    uncork_events_close(events);
    return !ok;
}
