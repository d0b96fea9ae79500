/* Counts a command's page faults, from its exec to its end: ./run COMMAND... */
#include <stdio.h>

#include <uncork/uncork.h>

int main(int argc, char **argv)
{
    struct uncork_error error;
    struct uncork_workload *workload = uncork_workload_prepare(argv + 1, &error);
    struct uncork_event_options options = {.size = sizeof options, .workload = workload};
    struct uncork_events *events =
        workload ? uncork_events_open("page-faults", &options, &error) : NULL;

    bool ok = events && uncork_workload_start(workload, &error);
    int status = ok ? uncork_workload_wait(workload) : 0;
    ok = ok && uncork_events_read(events, &error);
    if (ok)
        printf("%.0f page faults, status %d\n", uncork_events_count(events, 0)->value, status);
    else
        fprintf(stderr, "%s\n", error.message);

    uncork_events_close(events);
    uncork_workload_close(workload);
    return !ok;
}
