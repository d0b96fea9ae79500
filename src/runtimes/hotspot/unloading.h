/* Watches the JVM's count of unloaded classes. While that stands still, no method's memory is given
 * to another, so a method that is read after its sample is the one that ran. */
#pragma once

#include "runtimes/hotspot/jvm.h"

struct unloading {
    uint64_t counter; /* its address; 0 under -XX:-UsePerfData */
    uint64_t count, polled_at;
    uint64_t changed_by; /* the last time that it was found changed, or might have been */
    bool is_lost; /* the JVM has ended amid unloading, so what was read earlier proves nothing */
};

struct unloading unloading_find(const struct jvm *jvm);
void unloading_poll(struct unloading *unloading, const struct jvm *jvm);
