#include "tui/browser.h"

#include "session/file_source.h"
#include "tui/annotation.h"
#include "tui/dialog.h"
#include "tui/flame.h"
#include "tui/rows.h"
#include "tui/table.h"
#include "tui/zoom.h"

#include <inttypes.h>

static const char help[] =
    TABLE_KEYS "Enter          Open or close the callers and callees; Right and Left too\n"
               "E              Open the heaviest way to its end; C closes everything\n"
               "a              Annotate the function\n"
               "f              Show the flame graph\n"
               "t              Zoom to a thread, or out again\n"
               "d              Zoom to this line's binary, or out again\n"
               "Esc            Clear the search, or else every zoom\n"
               "s              Sort by self time or by total time\n"
               "Tab            Go to the next event\n"
               "w              Read the warnings\n"
               "q              Quit\n";

struct browser {
    struct terminal *terminal;
    struct session *session;
    struct report_options options;
    struct profile profile;
    struct output warnings;
    struct notes usual_notes;
    struct annotator annotator;

    struct zoom zoom;
    struct profile zoomed; /* owns only its buckets */
    struct ranking ranking;
    struct outline outline;
    struct row_painter painter;
    struct table table;
    struct output title;
    bool by_self;
    const char *message; /* shown until the next key */
};

static void draw_line(void *context, size_t index, struct pen *pen)
{
    struct browser *browser = context;
    rows_draw_line(&browser->painter, &browser->outline.lines.items[index], pen);
}

static bool line_matches(void *context, size_t index, const struct search *search)
{
    struct browser *browser = context;
    return rows_line_matches(&browser->painter, &browser->outline.lines.items[index], search);
}

static int compare_by_self(const void *left, const void *right, void *context)
{
    const struct row *a = (struct row *)context + ((const struct outline_line *)left)->row;
    const struct row *b = (struct row *)context + ((const struct outline_line *)right)->row;
    return COMPARE(b->weights->self.value, a->weights->self.value) ?: COMPARE(a, b);
}

static void list_rows(void *context, const struct search *search)
{
    struct browser *browser = context;
    struct outline *outline = &browser->outline;
    double least = browser->options.least_percent / 100 * (double)browser->painter.whole;
    outline->lines.count = 0;
    for (struct outline_line line = {0}; line.row < browser->ranking.rows.count; line.row++)
        if ((double)browser->ranking.rows.items[line.row].weights->total.value >= least &&
            rows_line_matches(&browser->painter, &line, search))
            vec_push(&outline->lines, line);
    if (browser->by_self && outline->lines.count)
        qsort_r(outline->lines.items, outline->lines.count, sizeof(struct outline_line),
                compare_by_self, browser->ranking.rows.items);
    browser->table.count = outline->lines.count;
    browser->table.cursor = 0;
}

static const char *event_name(const struct browser *browser)
{
    return session_value_type(browser->session, browser->zoom.event).name;
}

static void write_title(struct browser *browser, uint64_t samples)
{
    struct output *title = &browser->title;
    title->buffer.count = 0;
    put_format(title, " %" PRIu64 " sample%s of %s", samples, samples == 1 ? "" : "s",
               event_name(browser));
    if (browser->session->weights.clock)
        put_text(title, ", by time");
    if (browser->zoom.comm)
        put_format(title, ", thread %s (%d)", browser->zoom.comm, browser->zoom.tid);
    if (browser->zoom.binary)
        put_format(title, ", binary %s", browser->zoom.binary->name);
    put_format(title, " | %s", browser->session->source->name);
}

static void forget_rows(struct browser *browser)
{
    outline_free(&browser->outline);
    ranking_free(&browser->ranking);
    vec_free(&browser->zoomed.buckets);
}

static void rank(struct browser *browser)
{
    forget_rows(browser);
    browser->zoomed = zoom_apply(&browser->zoom, &browser->profile);
    ranking_build(&browser->ranking, &browser->zoomed, &browser->options.ranking);
    struct weight sum = {0};
    vec_for_each (bucket, &browser->zoomed.buckets)
        weight_add(&sum, bucket->weight);
    browser->painter.whole = browser->options.relative
                                 ? sum.value
                                 : browser->profile.events.items[browser->zoom.event].all.value;
    rows_measure(&browser->painter);
    write_title(browser, sum.samples);
    list_rows(browser, &browser->table.search);
}

static void draw(struct browser *browser)
{
    struct terminal *terminal = browser->terminal;
    int row = 0;
    terminal_line(terminal, row++, STYLE_BAR, output_text(&browser->title));
    if (browser->warnings.buffer.count) {
        const char *first = output_text(&browser->warnings);
        struct pen pen = terminal_pen(terminal, row++);
        pen_format(&pen, STYLE_WARNING, " (w) %.*s", (int)strcspn(first, "\n"), first);
        pen_fill(&pen, STYLE_WARNING);
    }
    struct pen pen = terminal_pen(terminal, row++);
    pen.skip = browser->table.scrolled_columns;
    rows_draw_heading(&browser->painter, &pen);
    browser->table.count = browser->outline.lines.count;
    table_draw(&browser->table, terminal, row);
    if (!browser->table.count)
        terminal_line(terminal, row, STYLE_ASIDE,
                      "  Nothing matches. Esc clears the search or zoom.");
    search_draw_footer(
        &browser->table.search, terminal, browser->message,
        "Enter open  a annotate  f flame  t thread  d binary  / search  ? help  q quit");
}

static const char *annotate(void *context, const struct site *site)
{
    struct browser *browser = context;
    if (!site->function)
        return "This code has no name, so nothing tells where it starts.";
    struct function_query query = {
        .event = browser->zoom.event, .name = site->function, .binary = site->binary};
    sampled_function_vec functions = sampled_functions_find(&browser->zoomed, &query);
    bool has_samples = functions.count;
    if (has_samples)
        browse_annotations(browser->terminal, &browser->annotator, &functions, event_name(browser),
                           (struct weight){.value = browser->painter.whole});
    sampled_functions_free(&functions);
    return has_samples ? NULL : "No sample is in this function's own code. Annotate a callee.";
}

/* A row that sums over functions or binaries has a site too, but only by chance. */
static const struct site *site_telling(struct browser *browser, enum sort_key key)
{
    const struct outline_line *line = &browser->outline.lines.items[browser->table.cursor];
    if (line->depth || ranking_sorts_by(&browser->options.ranking, SORT_SYMBOL) ||
        ranking_sorts_by(&browser->options.ranking, key))
        return outline_site(&browser->outline, line);
    browser->message = "This row may span several. Open it, and choose a function.";
    return NULL;
}

static void take_line_key(struct browser *browser, int key)
{
    struct outline *outline = &browser->outline;
    size_t cursor = browser->table.cursor;
    struct outline_line line = outline->lines.items[cursor];
    const struct site *site;
    if (line.is_open && (key == PRESSED_ENTER || key == PRESSED_LEFT || key == '-' || key == '+')) {
        outline_close(outline, cursor);
    } else if (key == PRESSED_ENTER || key == PRESSED_RIGHT || key == '+') {
        outline_open(outline, cursor);
        if (!browser->options.ranking.trees)
            browser->message = "This recording has no stacks.";
    } else if (key == PRESSED_LEFT) {
        browser->table.cursor = outline_parent(outline, cursor);
    } else if (key == 'E' || key == 'e') {
        outline_open_hottest(outline, cursor);
    } else if (key == 'a' && (site = site_telling(browser, SORT_SYMBOL))) {
        browser->message = annotate(browser, site);
    } else if (key == 'd' && (site = site_telling(browser, SORT_DSO))) {
        browser->zoom.binary = site->binary;
        rank(browser);
    } else if (key == 't') {
        const struct row *row = &browser->ranking.rows.items[line.row];
        if (zoom_choose_thread(&browser->zoom, &browser->profile, browser->terminal,
                               profile_context(&browser->profile, row->context)->comm))
            rank(browser);
    }
}

/* Returns whether the key has changed the zoom. */
static bool take_zoom_key(struct browser *browser, int key)
{
    struct zoom *zoom = &browser->zoom;
    if (key == PRESSED_ESCAPE && (zoom->comm || zoom->binary))
        *zoom = (struct zoom){.event = zoom->event};
    else if (key == 't' && zoom->comm)
        zoom->comm = NULL;
    else if (key == 'd' && zoom->binary)
        zoom->binary = NULL;
    else
        return key == PRESSED_TAB && zoom_next_event(zoom, &browser->profile);
    return true;
}

static void take_key(struct browser *browser, int key)
{
    if (take_zoom_key(browser, key)) {
        rank(browser);
    } else if (key == 's' || key == 'C') {
        browser->by_self ^= key == 's';
        list_rows(browser, &browser->table.search);
    } else if (key == 'f' && !browser->options.ranking.trees) {
        browser->message = "This recording has no stacks.";
    } else if (key == 'f') {
        browse_flame(browser->terminal, &browser->ranking, browser->painter.whole,
                     output_text(&browser->title), annotate, browser);
    } else if (key == 'w') {
        dialog_show(browser->terminal, "Warnings",
                    browser->warnings.buffer.count ? output_text(&browser->warnings)
                                                   : "There are none.");
    } else if (key == '?' || key == 'h') {
        dialog_show(browser->terminal, "Keys for the report", help);
    } else if (browser->outline.lines.count) {
        take_line_key(browser, key);
    }
}

static void run(struct browser *browser)
{
    for (;;) {
        draw(browser);
        browser->message = NULL;
        int key = terminal_key(browser->terminal, -1);
        if (table_take_key(&browser->table, key))
            continue;
        if (key == 'q' || key == INPUT_ENDED)
            return;
        take_key(browser, key);
    }
}

static void collect_warning(void *context, const char *message)
{
    put_format(context, "%s\n\n", message);
}

static void pass_on_warning(void *context, const char *message)
{
    struct browser *browser = context;
    collect_warning(&browser->warnings, message);
    note(&browser->usual_notes, "%s", message);
}

/* Reads before it takes the screen, so that messages and Ctrl-C work as ever. */
static bool load(struct browser *browser)
{
    struct session *session = browser->session;
    struct profile_options needs = ranking_needs(&browser->options.ranking);
    needs.comms = needs.tids = true;
    browser->usual_notes = session->source->notes;
    session->source->notes = (struct notes){.say = pass_on_warning, .context = browser};
    profile_build(&browser->profile, session, &needs);
    session->source->notes = browser->usual_notes;

    browser->zoom.event = (uint32_t)browser->profile.events.count - 1;
    if (!zoom_next_event(&browser->zoom, &browser->profile))
        return false;
    rank(browser);
    /* The caller's session_check() says these again, where they stay in sight. */
    struct notes notes = {.say = collect_warning, .context = &browser->warnings};
    quality_note(&session->quality, session->source->symbols, &notes);
    if (!session_is_merge(session))
        file_source_note_quality(session->source, &notes);
    return true;
}

enum browse_result browse_report(struct session *session, const struct report_options *options,
                                 struct error *error)
{
    struct browser browser = {
        .session = session,
        .options = *options,
        .warnings = output_to_memory(),
        .annotator = {.session = session},
        .outline = {.ranking = &browser.ranking},
        .painter = {.outline = &browser.outline,
                    .options = &browser.options,
                    .text = output_to_memory()},
        .table = {.context = &browser,
                  .draw_row = draw_line,
                  .row_matches = line_matches,
                  .filter = list_rows},
        .title = output_to_memory(),
    };
    browser.options.ranking.groups = browser.options.ranking.all_as_group = false;
    enum browse_result result = BROWSE_NO_SAMPLES;
    if (load(&browser)) {
        browser.terminal = terminal_open(options->colour, error);
        result = browser.terminal ? BROWSE_DONE : BROWSE_FAILED;
    }
    if (browser.terminal) {
        run(&browser);
        terminal_close(browser.terminal);
    }
    forget_rows(&browser);
    annotator_close(&browser.annotator);
    profile_free(&browser.profile);
    vec_free(&browser.warnings.buffer);
    rows_free(&browser.painter);
    vec_free(&browser.title.buffer);
    return result;
}
