/* Counts the words of made-up texts, on two threads. Its hash table has too few slots.
 *
 * Build: cc -O2 -g -pthread -Iinclude [-DSLOTS=N] indexer.c
 * Usage: indexer [BATCHES]
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uncork/region.h>

#ifndef SLOTS
#define SLOTS 256
#endif
#define WORDS 60000
#define VOCABULARY 12000

/* In a program this small, the compiler would inline everything into one function. */
#define KEEP __attribute__((noinline))

struct entry {
    struct entry *next;
    const char *word;
    int count;
};

struct batch {
    char text[WORDS * 8];
    struct entry *slots[SLOTS];
    struct entry entries[VOCABULARY];
    size_t entry_count;
};

KEEP static void load_text(struct batch *batch, unsigned seed)
{
    char *end = batch->text;
    for (int i = 0; i < WORDS; i++)
        end += snprintf(end, 8, "w%d ", rand_r(&seed) % VOCABULARY);
}

static unsigned hash_word(const char *word)
{
    unsigned hash = 2166136261U;
    while (*word)
        hash = (hash ^ (unsigned char)*word++) * 16777619U;
    return hash;
}

static int same_word(const char *a, const char *b)
{
    for (; *a == *b; a++, b++)
        if (!*a)
            return 1;
    return 0;
}

KEEP static struct entry *find_entry(struct batch *batch, const char *word)
{
    struct entry **slot = &batch->slots[hash_word(word) % SLOTS];
    for (struct entry *entry = *slot; entry; entry = entry->next)
        if (same_word(entry->word, word))
            return entry;
    struct entry *entry = &batch->entries[batch->entry_count++];
    *entry = (struct entry){.next = *slot, .word = word};
    return *slot = entry;
}

KEEP static void count_words(struct batch *batch)
{
    for (char *rest = batch->text, *word; (word = strtok_r(rest, " ", &rest));)
        find_entry(batch, word)->count++;
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    return a->count != b->count ? b->count - a->count : strcmp(a->word, b->word);
}

KEEP static void index_batch(unsigned seed)
{
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        abort();

    uncork_region_begin("load");
    load_text(batch, seed);
    uncork_region_end("load");

    uncork_region_begin("count");
    count_words(batch);
    uncork_region_end("count");

    uncork_region_begin("sort");
    qsort(batch->entries, batch->entry_count, sizeof *batch->entries, compare_entries);
    uncork_region_end("sort");

    free(batch);
}

static void *work(void *batches)
{
    for (int i = 0; i < *(int *)batches; i++) {
        uncork_region_begin("batch");
        index_batch((unsigned)i);
        uncork_region_end("batch");
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int batches = argc > 1 ? atoi(argv[1]) : 12;
    pthread_t workers[2];
    for (int i = 0; i < 2; i++)
        if (pthread_create(&workers[i], NULL, work, &batches))
            return 1;
    for (int i = 0; i < 2; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
