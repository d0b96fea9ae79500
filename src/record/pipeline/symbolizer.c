#include "record/pipeline/symbolizer.h"

#include "base/clock.h"
#include "symbols/embedded.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <pthread.h>

struct namer {
    pthread_t thread;
    struct binaries binaries;
    struct symbols *symbols;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_work, is_idle;
    name_request_vec requests;
    struct name_table ready;
    bool is_busy, finishing;
};

static void answer(struct namer *namer, struct name_request request)
{
    struct names given = {request.distance, 1, &(struct source_frame){request.function}};
    const struct names *names =
        request.function ? &given
                         : symbols_find(namer->symbols, binaries_get(&namer->binaries, request.key),
                                        request.offset);
    pthread_mutex_lock(&namer->lock);
    name_table_add(&namer->ready, request.key, request.offset, names);
    pthread_mutex_unlock(&namer->lock);
}

/* Returns false when there will be no more. */
static bool await_requests(struct namer *namer, name_request_vec *requests)
{
    vec_free(requests);
    pthread_mutex_lock(&namer->lock);
    namer->is_busy = false;
    pthread_cond_signal(&namer->is_idle);
    while (!namer->requests.count && !namer->finishing)
        pthread_cond_wait(&namer->has_work, &namer->lock);
    namer->is_busy = namer->requests.count;
    *requests = namer->requests;
    namer->requests = (name_request_vec){0};
    pthread_mutex_unlock(&namer->lock);
    return requests->count;
}

static void *run(void *context)
{
    struct namer *namer = context;
    name_request_vec requests = {0};
    pthread_setname_np(pthread_self(), "uncork-namer");
    while (await_requests(namer, &requests))
        vec_for_each (request, &requests)
            answer(namer, *request);
    vec_free(&requests);
    return NULL;
}

struct namer *namer_start(const struct binary_sources *sources)
{
    static const struct symbol_options everything = {
        .inlines = true, .lines = true, .keep_mangled = true};
    struct error cannot_fail;
    struct namer *namer = xmalloc(sizeof *namer);
    *namer = (struct namer){.binaries.sources = *sources,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .has_work = PTHREAD_COND_INITIALIZER,
                            .is_idle = PTHREAD_COND_INITIALIZER};
    namer->symbols = symbols_open(&namer->binaries, &everything, &cannot_fail);
    int cause = pthread_create(&namer->thread, NULL, run, namer);
    if (!cause)
        return namer;
    namer->finishing = true;
    namer_free(namer);
    errno = cause;
    return NULL;
}

/* With the lock held. */
static void await_answers(struct namer *namer, uint64_t patience)
{
    struct timespec deadline = timespec_from_ns(monotonic_ns() + patience);
    while (patience && (namer->requests.count || namer->is_busy)) {
        if (patience == NAMER_UNTIL_DONE)
            pthread_cond_wait(&namer->is_idle, &namer->lock);
        else if (pthread_cond_clockwait(&namer->is_idle, &namer->lock, CLOCK_MONOTONIC, &deadline))
            break;
    }
}

bool namer_exchange(struct namer *namer, name_request_vec *requests, uint64_t patience,
                    byte_vec *message)
{
    pthread_mutex_lock(&namer->lock);
    vec_append(&namer->requests, requests->items, requests->count);
    if (requests->count)
        pthread_cond_signal(&namer->has_work);
    requests->count = 0;
    await_answers(namer, patience);
    bool is_done = !namer->requests.count && !namer->is_busy;
    struct name_table ready = namer->ready;
    namer->ready = (struct name_table){0};
    pthread_mutex_unlock(&namer->lock);
    if (ready.entries.count)
        name_table_finish(&ready, message);
    return is_done;
}

static void finish(struct namer *namer)
{
    pthread_mutex_lock(&namer->lock);
    bool was_running = !namer->finishing;
    namer->finishing = true;
    pthread_mutex_unlock(&namer->lock);
    pthread_cond_signal(&namer->has_work);
    if (was_running)
        pthread_join(namer->thread, NULL);
}

void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    finish(namer);
    name_table_free(&namer->ready);
    symbols_close(namer->symbols);
    binaries_free(&namer->binaries);
    free(namer);
}
