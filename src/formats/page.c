#include "formats/page.h"

#include "base/escape.h"
#include "formats/writing.h"

#define BASE64_LINE 120

static const char style[] = {
#include <page_css.inc>
    0};
static const char body[] = {
#include <page_html.inc>
    0};
static const char script[] = {
#include <page_script.inc>
    0};

/* Text that cannot be mistaken for markup, in short lines that mail leaves alone. */
static void put_base64(struct output *out, const byte_vec *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes->count; at += 3) {
        size_t count = MIN(bytes->count - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes->items[at + i] << (16 - 8 * i);
        if (at % (BASE64_LINE / 4 * 3) == 0)
            put_char(out, '\n');
        for (size_t i = 0; i < 4; i++)
            put_char(out, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
}

void page_begin(struct page *page, const char *title)
{
    *page = (struct page){.data = output_to_memory(), .title = title};
    page->json = json_to(&page->data, JSON_COMPACT);
    json_object(&page->json, NULL);
    json_string(&page->json, "title", title);
}

void page_end(struct page *page, struct output *out)
{
    json_end(&page->json);
    put_char(&page->data, '\0');
    put_bytes(&page->data, page->columns.items, page->columns.count);
    byte_vec compressed = gzipped(&page->data.buffer);
    put_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>");
    put_escaped(out, page->title, ESCAPE_XML);
    put_format(out, " - uncork</title>\n<style>\n%s</style>\n<body>\n%s", style, body);
    put_text(out, "<script id=\"data\" type=\"text/plain\">");
    put_base64(out, &compressed);
    put_format(out, "\n</script>\n<script type=\"module\">\n%s</script>\n</html>\n", script);
    vec_free(&compressed);
    vec_free(&page->data.buffer);
    vec_free(&page->columns);
}

void page_put_texts(struct page *page, const char *key, const struct interner *texts)
{
    json_array(&page->json, key);
    for (uint32_t i = 0; texts && i < texts->values.count; i++)
        json_string(&page->json, NULL, interned(texts, i));
    json_end(&page->json);
}

void page_put_event(struct page *page, struct value_type type, double tick)
{
    static const char *const units[] = {
        [UNIT_SAMPLES] = "samples", [UNIT_EVENTS] = "events", [UNIT_NANOSECONDS] = "ns",
        [UNIT_MICROSECONDS] = "us", [UNIT_BYTES] = "bytes",   [UNIT_ALLOCATIONS] = "allocations"};
    json_object(&page->json, NULL);
    json_string(&page->json, "name", type.name);
    json_string(&page->json, "unit", units[type.unit]);
    json_double(&page->json, "tick", tick);
    json_end(&page->json);
}

void page_put_function(struct page *page, const struct function *function)
{
    json_object(&page->json, NULL);
    json_string(&page->json, "name", function->name);
    json_string(&page->json, "binary", function->binary);
    json_string(&page->json, "kind", function_kind_name(function->kind));
    json_end(&page->json);
}

void page_pack_stacks(struct page *page, const struct stack_table *table)
{
    pack_varint(&page->columns, table->nodes.count);
    PACK_INDEXES(page, node, &table->nodes, (size_t)(node - table->nodes.items) - node->parent);
    PACK_INDEXES(page, node, &table->nodes, node->item);
}

void page_pack_amount(struct page *page, uint64_t amount)
{
    uint64_t last = page->last_amount;
    pack_varint(&page->columns, amount >= last ? (amount - last) << 1 : (last - amount) << 1 | 1);
    page->last_amount = amount;
}
