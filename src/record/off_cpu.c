#include "record/off_cpu.h"

#include "measure/sampling.h"

static struct lock look_into_interpreter(void *interpreters, const struct sample *sample,
                                         uint64_t futex)
{
    return interpreters_look(interpreters, sample, futex);
}

bool off_cpu_open(struct off_cpu *off_cpu, const struct off_cpu_options *options,
                  struct error *error)
{
    const struct descriptors *set = options->descriptors;
    struct wait_recording *recording = &off_cpu->recording;
    vec_for_each (listed, &options->live->events) {
        const struct event *event = &set->events->all.items[(*listed)->index];
        if (event_samples_waits(event))
            recording->event = *listed;
        else if (event_samples_wakers(event))
            recording->waking = *listed;
    }
    if (!recording->event)
        return true;
    recording->locks = &off_cpu->locks;
    recording->woken_offset = recording->waking ? wakers_find_woken_offset(set->options.host) : 0;
    if (options->same_cpu)
        lock_reader_start(&off_cpu->locks, options->same_cpu, &off_cpu->sampler.hot_locks);
    return blocked_sampler_open(
        &off_cpu->sampler,
        &(struct blocked_sampler_options){
            .descriptors = set,
            .live = options->live,
            .event = recording->event,
            .listener = {.on_look = look_into_interpreter, .context = options->interpreters}},
        error);
}

void off_cpu_tend(struct off_cpu *off_cpu, byte_vec *round)
{
    blocked_sampler_look(&off_cpu->sampler, round);
    lock_reader_tend(&off_cpu->locks);
}
