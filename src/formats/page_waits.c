#include "formats/page_waits.h"

#include "profile/waits.h"

/* Of the waits, and of the idle ones. */
#define ROW_LIMIT 200

static void put_rows(struct json *json, const char *key, const struct wait_table *waits,
                     bool of_idle)
{
    size_t count = 0;
    json_array(json, key);
    vec_for_each (row, &waits->rows) {
        if (row->is_idle != of_idle || count++ >= ROW_LIMIT)
            continue;
        json_object(json, NULL);
        json_string(json, "name", row->function);
        json_string(json, "cause", row->cause);
        json_unsigned(json, "total", row->total);
        json_unsigned(json, "count", row->count);
        json_unsigned(json, "longest", row->longest);
        json_unsigned(json, "threads", row->threads);
        json_end(json);
    }
    json_end(json);
}

static void put_blames(struct json *json, const struct wait_table *waits)
{
    json_array(json, "blames");
    for (size_t i = 0; i < MIN(waits->blames.count, ROW_LIMIT); i++) {
        json_object(json, NULL);
        json_string(json, "name", waits->blames.items[i].function);
        json_string(json, "cause", waits->blames.items[i].cause);
        json_unsigned(json, "total", waits->blames.items[i].waiting);
        json_end(json);
    }
    json_end(json);
}

static void put_deadlocked(struct json *json, const struct history *history,
                           const struct wait_table *waits)
{
    u32_vec functions = {0};
    json_array(json, "deadlocked");
    vec_for_each (thread, &waits->deadlocked) {
        json_object(json, NULL);
        json_unsigned(json, "thread", (uint64_t)(thread->track - history->tracks.items));
        json_signed(json, "holder", thread->holder);
        json_string(json, "cause", thread->cause);
        json_array(json, "stack");
        functions_list(&history->functions, thread->stack, &functions);
        vec_for_each (function, &functions)
            json_unsigned(json, NULL, *function);
        json_end(json);
        json_end(json);
    }
    json_end(json);
    vec_free(&functions);
}

void put_page_waits(struct json *json, const struct history *history)
{
    if (!history->waits.count && !history->blames.count)
        return;
    struct ownership ownership = find_ownership(history);
    struct wait_table waits;
    wait_table_build(&waits, history, &ownership);
    json_object(json, "waits");
    put_rows(json, "busy", &waits, false);
    put_rows(json, "idle", &waits, true);
    put_blames(json, &waits);
    put_deadlocked(json, history, &waits);
    json_end(json);
    wait_table_free(&waits);
    ownership_free(&ownership);
}
