/* The page: the viewer in web/, and the profile as text that cannot be mistaken for markup. */
#include "base/escape.h"
#include "formats/page_data.h"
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

/* In short lines, which mail leaves alone. */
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

void print_page(struct output *out, const struct history *history,
                const struct export_options *options)
{
    byte_vec data = page_data(history, options);
    byte_vec compressed = gzipped(&data);
    char *title = history_title(history);
    put_text(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>");
    put_escaped(out, title, ESCAPE_XML);
    put_format(out, " - uncork</title>\n<style>\n%s</style>\n<body>\n%s", style, body);
    put_text(out, "<script id=\"data\" type=\"text/plain\">");
    put_base64(out, &compressed);
    put_format(out, "\n</script>\n<script type=\"module\">\n%s</script>\n</html>\n", script);
    free(title);
    vec_free(&compressed);
    vec_free(&data);
}
