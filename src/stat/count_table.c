#include "stat/count_table.h"

#include "base/clock.h"
#include "base/text.h"
#include "stat/metrics.h"

#include <math.h>

/* Welford's method, which stays accurate when the values are large and close together. */
void spread_add(struct spread *spread, double value)
{
    double step = value - spread->mean;
    spread->mean += step / (double)++spread->count;
    spread->squares += step * (value - spread->mean);
}

double spread_error(const struct spread *spread)
{
    double count = (double)spread->count;
    return count < 2 ? 0 : sqrt(spread->squares / (count - 1) / count);
}

double spread_percent(const struct spread *spread)
{
    return spread->mean > 0 ? 100 * spread_error(spread) / spread->mean : 0;
}

void count_table_name_thread(struct count_table *table, pid_t tid, const char *name)
{
    map_put_pointer(&table->thread_names, (uint64_t)tid, arena_strdup(&table->names, name));
}

static uint64_t order_of(enum aggregation kind, const struct count *count, struct cpu_location at)
{
    uint64_t die = (uint64_t)(at.socket & 0xffff) << 12 | (at.die & 0xfff);
    const uint64_t orders[] = {
        [PER_CPU] = (uint32_t)count->cpu,
        [PER_CORE] = die << 32 | at.core,
        [PER_DIE] = die,
        [PER_SOCKET] = at.socket,
        [PER_NODE] = at.node,
        [PER_THREAD] = (uint32_t)count->tid,
    };
    return orders[kind];
}

static const char *label_of(struct count_table *table, enum aggregation kind,
                            const struct count *count, struct cpu_location at)
{
    const char *name = map_get(&table->thread_names, (uint64_t)count->tid).pointer;
    switch (kind) {
    case PER_CPU:
        return arena_printf(&table->arena, "CPU%d", count->cpu);
    case PER_CORE:
        return arena_printf(&table->arena, "S%u-D%u-C%u", at.socket, at.die, at.core);
    case PER_DIE:
        return arena_printf(&table->arena, "S%u-D%u", at.socket, at.die);
    case PER_SOCKET:
        return arena_printf(&table->arena, "S%u", at.socket);
    case PER_NODE:
        return arena_printf(&table->arena, "N%u", at.node);
    default:
        return name ? name : "";
    }
}

static const struct count_scope *scope_of(struct count_table *table, enum aggregation kind,
                                          const struct count *count)
{
    struct cpu_location at = topology_locate(&table->topology, count->cpu);
    uint64_t order = order_of(kind, count, at);
    uint64_t key = (uint64_t)kind << 60 | order;
    struct count_scope *scope = map_get(&table->sites_by_key, key).pointer;
    if (!scope) {
        scope = arena_alloc(&table->arena, sizeof *scope);
        *scope = (struct count_scope){.kind = kind,
                                      .order = order,
                                      .label = label_of(table, kind, count, at),
                                      .number = (uint32_t)table->scopes.count};
        map_put_pointer(&table->sites_by_key, key, scope);
        vec_push(&table->scopes, scope);
    }
    return scope;
}

static bool are_of_one_family(const struct event *a, const struct event *b)
{
    return a != b && a->origin == b->origin && text_equal(a->name, b->name);
}

/* The first of the same event on the PMUs of a family, such as a machine's memory controllers. */
static const struct event *first_relative(const struct event_list *events,
                                          const struct event *event)
{
    for (size_t i = 0; event->pmu && i < events->all.count; i++)
        if (are_of_one_family(&events->all.items[i], event))
            return &events->all.items[i];
    return NULL;
}

static struct count_row *row_of(struct count_table *table, const struct event *event,
                                const struct count_scope *scope)
{
    const struct event *relative = first_relative(table->events, event);
    if (relative && !table->options.unmerged)
        event = MIN(event, relative);
    uint64_t key = key_pair((uint32_t)event_index(table->events, event), scope->number);
    struct count_row *row = map_get(&table->rows_by_key, key).pointer;
    if (!row) {
        row = arena_alloc(&table->arena, sizeof *row);
        *row = (struct count_row){.event = event, .name = event->name, .scope = scope};
        if (relative && table->options.unmerged)
            row->name = arena_printf(&table->arena, "%s [%s]", event->name, event->pmu);
        map_put_pointer(&table->rows_by_key, key, row);
        vec_push(&table->rows, row);
    }
    return row;
}

static void add_to_row(struct count_table *table, const struct count *count,
                       const struct count_scope *scope)
{
    const struct event *event = &table->events->all.items[count->event];
    struct count_row *row = row_of(table, event, scope);
    double value = (double)count->value;
    if (!table->options.unscaled && !event->is_level && count->running &&
        count->running < count->enabled)
        value *= (double)count->enabled / (double)count->running;
    row->this_run.value += value * event->scale;
    row->this_run.enabled += count->enabled;
    row->this_run.running += count->running;
    row->cpu_count += event == row->event && !table->elapsed.count;
}

static void add_to_core_siblings(struct count_table *table, const struct counts *counts,
                                 const struct count *count)
{
    const struct count_scope *core = scope_of(table, PER_CORE, count);
    vec_for_each (other, &counts->all)
        if (other->event == count->event && scope_of(table, PER_CORE, other) == core)
            add_to_row(table, count, scope_of(table, PER_CPU, other));
}

static void add_count(struct count_table *table, const struct counts *counts,
                      const struct count *count)
{
    enum aggregation kind = table->options.aggregation;
    bool by_core = kind == PER_CPU && table->events->all.items[count->event].per_core;
    if (by_core && table->options.core_sum_on_threads)
        add_to_core_siblings(table, counts, count);
    else
        add_to_row(table, count, scope_of(table, by_core ? PER_CORE : kind, count));
}

/* uncork's own times belong to no CPU or thread, so they go to the first. */
static void add_counts(struct count_table *table, const struct counts *counts)
{
    bool *present = xcalloc(table->events->all.count, sizeof *present);
    struct count anywhere = {.cpu = 0, .tid = 0};
    if (counts->all.count && !table->events->all.items[counts->all.items->event].tool)
        anywhere = *counts->all.items;
    const struct count_scope *first = scope_of(table, table->options.aggregation, &anywhere);
    vec_for_each (count, &counts->all) {
        present[count->event] = true;
        if (table->events->all.items[count->event].tool)
            add_to_row(table, count, first);
        else
            add_count(table, counts, count);
    }
    vec_for_each (event, &table->events->all)
        for (size_t i = 0; !present[event_index(table->events, event)] && i < table->scopes.count;
             i++)
            if (table->scopes.items[i]->kind == table->options.aggregation)
                row_of(table, event, table->scopes.items[i]);
    free(present);
}

static int compare_by_scope(const void *a, const void *b)
{
    const struct count_row *left = *(struct count_row *const *)a;
    const struct count_row *right = *(struct count_row *const *)b;
    if (left->scope->kind != right->scope->kind)
        return COMPARE(left->scope->kind, right->scope->kind);
    return left->scope == right->scope ? COMPARE(left->event, right->event)
                                       : COMPARE(left->scope->order, right->scope->order);
}

static int compare_by_event(const void *a, const void *b)
{
    int order =
        COMPARE((*(struct count_row *const *)a)->event, (*(struct count_row *const *)b)->event);
    return order ? order : compare_by_scope(a, b);
}

static void end_run(struct count_row *row)
{
    if (row->this_run.running)
        spread_add(&row->value, row->this_run.value);
    spread_add(&row->enabled_ns, (double)row->this_run.enabled);
    spread_add(&row->running_ns, (double)row->this_run.running);
    memset(&row->this_run, 0, sizeof row->this_run);
}

void count_table_add(struct count_table *table, const struct counts *counts)
{
    add_counts(table, counts);
    vec_for_each (row, &table->rows)
        end_run(*row);
    double seconds = (double)counts->measured_ns / NS_PER_S;
    spread_add(&table->elapsed, seconds);
    vec_push(&table->run_times, seconds);
    table->time_ns = counts->time_ns;

    vec_sort(&table->rows, compare_by_scope);
    for (size_t first = 0, size; first < table->rows.count; first += size) {
        size = count_table_rows_at_scope(table, first);
        derive_metrics(&table->rows.items[first], size, table->elapsed.mean);
    }
    enum aggregation kind = table->options.aggregation;
    if (!table->options.scope_by_scope && (kind == PER_CPU || kind == PER_THREAD))
        vec_sort(&table->rows, compare_by_event);
}

static uint64_t increase(uint64_t before, uint64_t now)
{
    return now - MIN(before, now);
}

void count_table_show_interval(struct count_table *table, const struct counts *now,
                               struct counts *previous)
{
    struct counts added = {.time_ns = now->time_ns,
                           .measured_ns = increase(previous->measured_ns, now->measured_ns)};
    for (size_t i = 0; i < now->all.count; i++) {
        struct count count = now->all.items[i];
        struct count *before = vec_slot(&previous->all, i);
        if (!table->events->all.items[count.event].is_level)
            count.value = increase(before->value, count.value);
        count.enabled = increase(before->enabled, count.enabled);
        count.running = increase(before->running, count.running);
        vec_push(&added.all, count);
        *before = now->all.items[i];
    }
    previous->measured_ns = now->measured_ns;
    count_table_clear(table);
    count_table_add(table, &added);
    vec_free(&added.all);
}

size_t count_table_rows_at_scope(const struct count_table *table, size_t first)
{
    size_t end = first;
    while (end < table->rows.count &&
           table->rows.items[end]->scope == table->rows.items[first]->scope)
        end++;
    return end - first;
}

void count_table_clear(struct count_table *table)
{
    vec_free(&table->rows);
    vec_free(&table->scopes);
    vec_free(&table->run_times);
    map_free(&table->sites_by_key);
    map_free(&table->rows_by_key);
    arena_free(&table->arena);
    table->elapsed = (struct spread){0};
}

void count_table_free(struct count_table *table)
{
    count_table_clear(table);
    vec_free(&table->topology.by_cpu);
    map_free(&table->thread_names);
    arena_free(&table->names);
}
