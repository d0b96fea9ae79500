#include "events/event.h"

struct event *event_list_add(struct event_list *list, const char *name, uint32_t type,
                             uint64_t config)
{
    const char *copy = arena_strdup(&list->arena, name);
    struct event event = {
        .name = copy,
        .written_name = copy,
        .attr = {.type = type, .size = PERF_ATTR_SIZE_VER7, .config = config, .exclude_guest = 1},
        .leader = list->all.count,
        .origin = list->origins++,
        .unit = "",
        .scale = 1,
    };
    vec_push(&list->all, event);
    return &vec_last(&list->all);
}

void event_list_free(struct event_list *list)
{
    vec_free(&list->all);
    arena_free(&list->arena);
}

size_t event_group_size(const struct event_list *list, const struct event *event)
{
    size_t size = 0;
    for (size_t i = event->leader; i < list->all.count; i++)
        size += list->all.items[i].leader == event->leader;
    return size;
}

bool event_is(const struct event *event, uint32_t type, uint64_t config)
{
    bool names_its_pmu = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
    uint64_t own = event->attr.config & (names_its_pmu ? PERF_HW_EVENT_MASK : UINT64_MAX);
    return !event->tool && event->attr.type == type && own == config;
}

bool event_is_clock(const struct event *event)
{
    return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
           event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}
