/* Adds up top's entries, which are by thread, into the rows that are shown. */
#include "record/sinks/top_sink.h"

struct viewing {
    const struct ranking_options *ranking;
    struct top_view *view;
    struct interner row_numbers;
    struct map thread_numbers;
};

static const char *text_after(const char *text)
{
    return text + strlen(text) + 1;
}

static void add_to_thread(struct viewing *viewing, const struct top_key *key, double weight)
{
    struct top_view *view = viewing->view;
    if (!map_get(&viewing->thread_numbers, (uint32_t)key->tid).number) {
        vec_push(&view->threads, (struct top_thread){key->tid});
        map_put_number(&viewing->thread_numbers, (uint32_t)key->tid, view->threads.count);
    }
    struct top_thread *thread =
        &view->threads.items[map_get(&viewing->thread_numbers, (uint32_t)key->tid).number - 1];
    thread->name = intern_text(&view->texts, key->texts);
    thread->percent += weight;
}

static void add_to_row(struct viewing *viewing, const char *caller, struct top_weight weight)
{
    struct top_view *view = viewing->view;
    const char *cells[SORT_KEY_COUNT] = {0};
    const char *text = caller;
    for (size_t i = 0; i < viewing->ranking->key_count; i++)
        cells[i] = intern_text(&view->texts, text = text_after(text));
    uint32_t number = intern(&viewing->row_numbers, cells, sizeof cells);
    struct top_row *row = vec_slot(&view->rows, number);
    memcpy(row->cells, cells, sizeof cells);
    if (!*caller) {
        row->self += weight.self;
        row->total += weight.total;
        return;
    }
    caller = intern_text(&view->texts, caller);
    size_t index = 0;
    while (index < row->callers.count && row->callers.items[index].name != caller)
        index++;
    struct top_caller *entry = vec_slot(&row->callers, index);
    *entry = (struct top_caller){.name = caller, .percent = entry->percent + weight.total};
}

static int compare_rows(const void *left, const void *right)
{
    const struct top_row *a = left;
    const struct top_row *b = right;
    return COMPARE(b->self, a->self) ?: COMPARE(b->total, a->total);
}

static int compare_callers(const void *left, const void *right)
{
    return COMPARE(((const struct top_caller *)right)->percent,
                   ((const struct top_caller *)left)->percent);
}

static int compare_threads(const void *left, const void *right)
{
    return COMPARE(((const struct top_thread *)right)->percent,
                   ((const struct top_thread *)left)->percent);
}

static void rank(struct top_view *view, double all, double chosen)
{
    vec_for_each (row, &view->rows) {
        row->self *= 100 / chosen;
        row->total *= 100 / chosen;
        vec_for_each (caller, &row->callers)
            caller->percent *= 100 / chosen;
        vec_sort(&row->callers, compare_callers);
    }
    vec_for_each (thread, &view->threads)
        thread->percent *= 100 / all;
    vec_sort(&view->rows, compare_rows);
    vec_sort(&view->threads, compare_threads);
}

void top_sink_view(struct top_sink *list, uint32_t event, int32_t tid, struct top_view *view)
{
    struct viewing viewing = {.ranking = &list->ranking, .view = view};
    double all = 0;
    double chosen = 0;
    top_view_free(view);
    pthread_mutex_lock(&list->lock);
    view->event_count = list->events.count;
    view->event =
        intern_text(&view->texts, event < view->event_count ? list->events.items[event].name : "");
    for (uint32_t i = 0; i < list->entries.weights.count; i++) {
        const struct top_key *key = interned(&list->entries.keys, i);
        struct top_weight weight = list->entries.weights.items[i];
        if (key->event != list->events.items[event].index)
            continue;
        all += weight.self;
        if (key->tid == TOP_HIDDEN) {
            chosen += tid < 0 ? weight.self : 0;
            continue;
        }
        add_to_thread(&viewing, key, weight.self);
        if (tid < 0 || tid == key->tid) {
            chosen += weight.self;
            add_to_row(&viewing, text_after(key->texts), weight);
        }
    }
    pthread_mutex_unlock(&list->lock);
    rank(view, MAX(all, 0.1), MAX(chosen, 0.1));
    interner_free(&viewing.row_numbers);
    map_free(&viewing.thread_numbers);
}

void top_view_free(struct top_view *view)
{
    vec_for_each (row, &view->rows)
        vec_free(&row->callers);
    vec_free(&view->rows);
    vec_free(&view->threads);
    interner_free(&view->texts);
}
