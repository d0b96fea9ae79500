/* Prints each page fault of a command as it happens: ./ring COMMAND... */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include <uncork/uncork.h>

static void print_records(struct uncork_events *events)
{
    for (const struct uncork_record *record; (record = uncork_events_next(events));) {
        if (record->type == PERF_RECORD_SAMPLE)
            printf("%s in thread %d at %#" PRIx64 "\n", record->event, record->tid, record->ip);
        else if (record->type == PERF_RECORD_LOST)
            printf("lost %" PRIu64 "\n", record->lost);
    }
}

int main(int argc, char **argv)
{
    struct uncork_error error;
    struct uncork_workload *workload = uncork_workload_prepare(argv + 1, &error);
    struct uncork_event_options options = {sizeof options, workload, .period = 1};
    struct uncork_events *events =
        workload ? uncork_events_open("page-faults", &options, &error) : NULL;

    bool ok = events && uncork_workload_start(workload, &error);
    for (bool running = ok; running;) {
        running = uncork_events_wait(events, 100);
        print_records(events);
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);

    uncork_events_close(events);
    uncork_workload_close(workload);
    return !ok;
}
