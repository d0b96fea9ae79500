#include "record/preamble.h"

#include "base/text.h"
#include "measure/describe.h"
#include "perfdata/feature.h"
#include "record/process/cgroups.h"

#include <stdio.h>
#include <sys/ioctl.h>

bool preamble_describe_recording(struct metadata *stored, const struct descriptors *set,
                                 const struct sampling_options *sampling, char *const *command_line,
                                 struct drainer *drainer, byte_vec *out, struct error *error)
{
    const struct host *host = set->options.host;
    describe_events(stored, set, sampling);
    drainer->synthesizer =
        (struct synthesizer){.host = host, .attr = &stored->events.items[0]->attr};

    describe_system(stored, command_line);
    if (sampling->has_clock)
        describe_clock(stored, sampling->clock);
    if (sampling->branch_type)
        feature_store(stored, FEATURE_BRANCH_STACK, &(byte_vec){0});
    bool samples_kernel = false;
    vec_for_each (event, &set->events->all)
        samples_kernel |= !event->attr.exclude_kernel;
    if (samples_kernel)
        synthesize_kernel(&drainer->synthesizer, stored, out);
    if (sampling->cgroups && !(sampling->unsynthesized & SYNTH_CGROUPS))
        synthesize_cgroups(&drainer->synthesizer, out);
    describe_vdso(stored);
    return describe_tracepoints(stored, set->events, host, error);
}

static void introduce_all_processes(struct drainer *drainer, byte_vec *out)
{
    struct listing processes = {0};
    host_list(drainer->synthesizer.host, &processes, "/proc");
    vec_for_each (name, &processes.names) {
        uint64_t pid;
        if (parse_u64(*name, &pid))
            drainer_describe_process(drainer, (pid_t)pid, out);
    }
    listing_free(&processes);
}

void preamble_describe_target(const struct measurement *measurement, struct drainer *drainer,
                              byte_vec *out)
{
    const struct descriptors *set = &measurement->descriptors;
    const struct workload *workload = &measurement->workload;
    if (measurement->target.kind == TARGET_COMMAND) {
        char name[16];
        snprintf(name, sizeof name, "%s", base_name(workload->name));
        synthesize_name(&drainer->synthesizer, workload->pid, workload->pid, name, out);
        return;
    }
    /* The tracker starts first, so that nothing falls between procfs and its reports. */
    vec_for_each (descriptor, &set->all)
        if (event_of(set, descriptor) == tracker_of(set->events))
            ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
    vec_for_each (pid, &measurement->target.pids)
        drainer_describe_process(drainer, *pid, out);
    /* A cgroup's processes are described as they turn up in samples. */
    if (measurement->target.kind == TARGET_CPUS && !measurement->options.target->cgroups.count)
        introduce_all_processes(drainer, out);
}
