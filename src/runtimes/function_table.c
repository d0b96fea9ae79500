#include "runtimes/function_table.h"

/* A program can generate functions for ever. */
#define SIZE_LIMIT (64 * MIB)
#define ENTRY_OVERHEAD 128

static uint64_t add(struct function_table *table, struct interpreted_function function)
{
    bool is_full = table->size > SIZE_LIMIT || table->files.values.count == INTERPRETED_FILE_LIMIT;
    if (is_full && (!is_interned(&table->files, function.file, strlen(function.file)) ||
                    !is_interned(&table->names, function.name, strlen(function.name))))
        return 0;
    uint32_t file = intern_text_id(&table->files, function.file);
    uint32_t name = intern_text_id(&table->names, function.name);
    uint32_t key[] = {file, name, function.first_line};
    if (is_interned(&table->keys, key, sizeof key))
        return table->addresses.items[intern(&table->keys, key, sizeof key)];
    __auto_type functions = vec_slot(&table->by_file, file);
    if (is_full || functions->count == INTERPRETED_FUNCTION_LIMIT)
        return 0;

    table->size +=
        ENTRY_OVERHEAD + strlen(function.name) + (functions->count ? 0 : strlen(function.file));
    intern(&table->keys, key, sizeof key);
    vec_push(&table->addresses, INTERPRETED_BASE + file * INTERPRETED_FILE_SIZE +
                                    functions->count * INTERPRETED_LINE_LIMIT);
    function.file = interned(&table->files, file);
    function.name = interned(&table->names, name);
    vec_push(functions, function);
    return vec_last(&table->addresses);
}

uint64_t function_table_add(struct function_table *table, struct interpreted_function function)
{
    pthread_mutex_lock(&table->lock);
    uint64_t address = add(table, function);
    pthread_mutex_unlock(&table->lock);
    return address;
}

struct interpreted_function function_table_get(struct function_table *table, uint64_t address)
{
    uint64_t file = (address - INTERPRETED_BASE) / INTERPRETED_FILE_SIZE;
    uint64_t number = address % INTERPRETED_FILE_SIZE / INTERPRETED_LINE_LIMIT;
    struct interpreted_function function = {0};
    pthread_mutex_lock(&table->lock);
    if (file < table->by_file.count && number < table->by_file.items[file].count)
        function = table->by_file.items[file].items[number];
    pthread_mutex_unlock(&table->lock);
    return function;
}

void function_table_free(struct function_table *table)
{
    vec_for_each (functions, &table->by_file)
        vec_free(functions);
    vec_free(&table->by_file);
    vec_free(&table->addresses);
    interner_free(&table->files);
    interner_free(&table->names);
    interner_free(&table->keys);
}
