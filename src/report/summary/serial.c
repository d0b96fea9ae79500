/* By latency: how much of the time had only one thread running. */
#include "report/summary/part.h"

void put_serial_share(struct output *out, const struct summary *summary)
{
    const struct profile *profile = &summary->history->profile;
    uint64_t serial = 0;
    vec_for_each (bucket, &profile->buckets) {
        const struct context *context = profile_context(profile, bucket->context);
        if (context->event == summary->event->index && context->parallelism == 1)
            serial += bucket->weight.value;
    }
    if (session_weighs_latency(profile->session))
        put_format(out, "%.0f%% of the latency is serial. Shares below are of latency.\n",
                   percent_of(serial, summary->running.sum));
}
