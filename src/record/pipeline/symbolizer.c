#include "record/pipeline/symbolizer.h"

#include "base/clock.h"
#include "binaries/search.h"
#include "symbols/embedded.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <pthread.h>

struct symbolizer {
    pthread_t thread;
    struct binaries binaries;
    struct symbols *symbols;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_work, is_idle;
    name_request_vec requests;
    struct name_table ready;
    VEC(char *) warnings;
    size_t warnings_taken;
    bool is_busy, finishing;
};

static void answer(struct symbolizer *symbolizer, struct name_request request)
{
    struct names given = {.distance = request.distance,
                          .count = 1,
                          .frames = &(struct source_frame){.function = request.function}};
    struct binary *binary =
        request.function ? NULL : binaries_get(&symbolizer->binaries, request.key);
    bool seemed_whole = binary && !binary->missing_debug_part;
    const struct names *names =
        binary ? symbols_find(symbolizer->symbols, binary, request.offset) : &given;
    pthread_mutex_lock(&symbolizer->lock);
    if (seemed_whole && binary->missing_debug_part && symbolizer->warnings.count < PROBLEMS_TO_LIST)
        vec_push(&symbolizer->warnings, binary_describe_missing_part(binary));
    name_table_add(&symbolizer->ready, request.key, request.offset, names);
    pthread_mutex_unlock(&symbolizer->lock);
}

/* Returns false when there will be no more. */
static bool await_requests(struct symbolizer *symbolizer, name_request_vec *requests)
{
    vec_free(requests);
    pthread_mutex_lock(&symbolizer->lock);
    symbolizer->is_busy = false;
    pthread_cond_signal(&symbolizer->is_idle);
    while (!symbolizer->requests.count && !symbolizer->finishing)
        pthread_cond_wait(&symbolizer->has_work, &symbolizer->lock);
    symbolizer->is_busy = symbolizer->requests.count;
    *requests = symbolizer->requests;
    symbolizer->requests = (name_request_vec){0};
    pthread_mutex_unlock(&symbolizer->lock);
    return requests->count;
}

static void *run(void *context)
{
    struct symbolizer *symbolizer = context;
    name_request_vec requests = {0};
    pthread_setname_np(pthread_self(), "uncork-symbols");
    while (await_requests(symbolizer, &requests))
        vec_for_each (request, &requests)
            answer(symbolizer, *request);
    vec_free(&requests);
    return NULL;
}

struct symbolizer *symbolizer_start(const struct binary_sources *sources)
{
    static const struct symbol_options everything = {
        .inlines = true, .lines = true, .keep_mangled = true};
    struct error cannot_fail;
    struct symbolizer *symbolizer = xmalloc(sizeof *symbolizer);
    *symbolizer = (struct symbolizer){.binaries.sources = *sources,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .has_work = PTHREAD_COND_INITIALIZER,
                                      .is_idle = PTHREAD_COND_INITIALIZER};
    symbolizer->symbols = symbols_open(&symbolizer->binaries, &everything, &cannot_fail);
    int cause = pthread_create(&symbolizer->thread, NULL, run, symbolizer);
    if (!cause)
        return symbolizer;
    symbolizer->finishing = true;
    symbolizer_free(symbolizer);
    errno = cause;
    return NULL;
}

/* With the lock held. */
static void await_answers(struct symbolizer *symbolizer, uint64_t patience)
{
    struct timespec deadline = timespec_from_ns(monotonic_ns() + patience);
    while (patience && (symbolizer->requests.count || symbolizer->is_busy)) {
        if (patience == SYMBOLIZER_UNTIL_DONE)
            pthread_cond_wait(&symbolizer->is_idle, &symbolizer->lock);
        else if (pthread_cond_clockwait(&symbolizer->is_idle, &symbolizer->lock, CLOCK_MONOTONIC,
                                        &deadline))
            break;
    }
}

bool symbolizer_exchange(struct symbolizer *symbolizer, name_request_vec *requests,
                         uint64_t patience, byte_vec *message)
{
    pthread_mutex_lock(&symbolizer->lock);
    vec_append(&symbolizer->requests, requests->items, requests->count);
    if (requests->count)
        pthread_cond_signal(&symbolizer->has_work);
    requests->count = 0;
    await_answers(symbolizer, patience);
    bool is_done = !symbolizer->requests.count && !symbolizer->is_busy;
    struct name_table ready = symbolizer->ready;
    symbolizer->ready = (struct name_table){0};
    pthread_mutex_unlock(&symbolizer->lock);
    if (ready.entries.count)
        name_table_finish(&ready, message);
    return is_done;
}

const char *symbolizer_next_warning(struct symbolizer *symbolizer)
{
    pthread_mutex_lock(&symbolizer->lock);
    const char *text = symbolizer->warnings_taken < symbolizer->warnings.count
                           ? symbolizer->warnings.items[symbolizer->warnings_taken++]
                           : NULL;
    pthread_mutex_unlock(&symbolizer->lock);
    return text;
}

static void finish(struct symbolizer *symbolizer)
{
    pthread_mutex_lock(&symbolizer->lock);
    bool was_running = !symbolizer->finishing;
    symbolizer->finishing = true;
    pthread_mutex_unlock(&symbolizer->lock);
    pthread_cond_signal(&symbolizer->has_work);
    if (was_running)
        pthread_join(symbolizer->thread, NULL);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    finish(symbolizer);
    vec_for_each (warning, &symbolizer->warnings)
        free(*warning);
    vec_free(&symbolizer->warnings);
    name_table_free(&symbolizer->ready);
    symbols_close(symbolizer->symbols);
    binaries_free(&symbolizer->binaries);
    free(symbolizer);
}
