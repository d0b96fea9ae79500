#include "import/script_head.h"

#include "base/text.h"
#include "import/lines.h"

#include <ctype.h>

#define LONGEST_COMM 15

static struct bytes between(const char *start, const char *end)
{
    return (struct bytes){(const uint8_t *)start, (size_t)(end - start)};
}

/* Where the longest possible name of a thread would end. uncork writes some bytes as \xNN. */
static const char *comm_limit(const char *start)
{
    for (int count = 0; *start && count < LONGEST_COMM; count++)
        start += starts_with(start, "\\x") && start[2] && start[3] ? strlen("\\x00") : 1;
    return start;
}

/* The first such word that cannot be part of the thread's name, or else the last that could. */
static const struct word *find_anchor(struct word_span words, const char *limit,
                                      word_test *is_wanted)
{
    const struct word *found = NULL;
    for (const struct word *word = words.first; word < words.past; word++)
        if (is_wanted(word) && (found = word)->end > limit)
            break;
    return found;
}

static bool take_last(struct word_span *words, word_test *is_wanted)
{
    bool is_there = words->past > words->first && is_wanted(words->past - 1);
    words->past -= is_there;
    return is_there;
}

/* Takes the fields between the thread's name and the time from the end of `words`. */
static void take_origin(struct script_head *head, struct word_span *words, bool has_ids)
{
    struct word_span before = *words;
    if (take_last(&before, word_is_time_of_day) && take_last(&before, word_is_date))
        *words = before;
    before = *words;
    if (take_last(&before, word_is_misc) &&
        (take_last(&before, word_is_cpu) || take_last(&before, word_is_id)))
        words->past--;
    if (take_last(words, word_is_cpu) && word_parse_cpu(words->past, &head->cpu))
        head->fields |= HEAD_CPU;
    before = *words;
    if (take_last(&before, word_is_id) && (has_ids || before.past->width >= OLD_ID_WIDTH))
        head->fields |= word_parse_ids(--words->past, &head->pid, &head->tid) == 2
                            ? HEAD_PID | HEAD_TID
                            : HEAD_TID;
}

static bool take_period(struct script_head *head, const struct word *word)
{
    if (!word_is_made_of(word, DIGITS))
        return false;
    head->period = strtoull(word->start, NULL, 10);
    head->fields |= HEAD_PERIOD;
    return true;
}

/* perf has no other name for a raw event than "raw 0x1a8". */
static const struct word *event_start(struct word_span words, const struct word *last)
{
    return last > words.first && starts_with(last[-1].start, "raw 0x") ? last - 1 : last;
}

static void set_event(struct script_head *head, const struct word *first, const struct word *last)
{
    head->event = between(first->start, last->end - 1);
    head->fields |= HEAD_EVENT;
}

static void take_after_time(struct script_head *head, struct word_span *rest)
{
    const struct word *word = rest->first;
    bool has_more = word + 1 < rest->past;
    if (word < rest->past && !word_is_address(word) &&
        (word->width >= PERIOD_WIDTH || !has_more || word_is_event(word + 1) ||
         word_is_hex(word + 1) || starts_with(word[1].start, "raw 0x")))
        rest->first += take_period(head, word);
    word =
        rest->first + (rest->first + 1 < rest->past && starts_with(rest->first->start, "raw 0x"));
    if (word < rest->past && word_is_event(word)) {
        set_event(head, rest->first, word);
        rest->first = word + 1;
    }
}

static bool ends_origin(const struct word *word)
{
    return word_is_address(word) || starts_with(word->start, RECORD_PREFIX);
}

/* Leaves in `origin` what lies before the period, and returns what follows the event. */
static struct word_span divide_without_time(struct script_head *head, struct word_span *origin,
                                            const char *limit)
{
    struct word_span rest = *origin;
    while (rest.first < rest.past && !ends_origin(rest.first))
        rest.first++;
    origin->past = rest.first;
    const struct word *event = find_anchor(*origin, limit, word_is_event);
    if (event) {
        origin->past = event_start(*origin, event);
        set_event(head, origin->past, event);
        rest.first = event + 1;
    }
    struct word_span before = *origin;
    if (before.past > before.first &&
        ((--before.past)->width >= PERIOD_WIDTH || take_last(&before, word_is_cpu) ||
         (before.past > before.first && before.past[-1].end > limit &&
          word_is_id(before.past - 1))))
        origin->past -= take_period(head, origin->past - 1);
    return rest;
}

size_t event_base_length(struct bytes name)
{
    const char *text = (const char *)name.data;
    size_t length = name.size;
    while (length && strchr("ukhIGHpPSDWebR", text[length - 1]))
        length--;
    return length && text[length - 1] == ':' ? length - 1 : name.size;
}

/* "sched:sched_switch", but neither libpfm's "INST_RETIRED:ANY" nor a breakpoint, "mem:0x10". */
bool event_is_tracepoint(struct bytes name)
{
    size_t length = event_base_length(name);
    size_t system = 0;
    while (system < length && name.data[system] != ':' && name.data[system] != '/' &&
           !isupper(name.data[system]))
        system++;
    return system + 1 < length && name.data[system] == ':' &&
           !(system == strlen("mem") && !memcmp(name.data, "mem", system));
}

enum likeness { LIKE_NOTHING, LIKE_A_NUMBER, LIKE_AN_ADDRESS_AND_MORE, LIKE_A_PLACE };

static enum likeness likeness_of(const struct word *address, const struct word *past)
{
    for (const struct word *word = address + 1; word < past; word++)
        if (*word->start == '(' || memmem(word->start, word_length(word), "+0x", 3))
            return LIKE_A_PLACE;
    return address + 1 < past ? LIKE_AN_ADDRESS_AND_MORE : LIKE_A_NUMBER;
}

/* A data address and a weight may come before the sampled address, and a physical one after it. */
static const struct word *find_place(struct word_span rest, bool has_trace)
{
    const struct word *found = NULL;
    enum likeness best = has_trace ? LIKE_AN_ADDRESS_AND_MORE : LIKE_NOTHING;
    for (const struct word *word = rest.past, *past = rest.past; word-- > rest.first;) {
        if (!word_is_address(word))
            continue;
        /* perf sets the address apart from a tracepoint's fields by one more blank. */
        bool is_padded = has_trace && is_blank(word->start[-2]);
        enum likeness likeness = is_padded ? LIKE_A_PLACE : likeness_of(word, past);
        if (likeness > best)
            found = word;
        best = MAX(best, likeness);
        past = word;
    }
    return found
               ?: !has_trace && rest.first < rest.past && word_is_hex(rest.first) ? rest.first
                                                                                  : NULL;
}

static void take_rest(struct script_head *head, struct word_span rest)
{
    if (rest.first == rest.past)
        return;
    if (starts_with(rest.first->start, RECORD_PREFIX)) {
        head->record = rest.first->start + strlen(RECORD_PREFIX);
        return;
    }
    bool has_trace = event_is_tracepoint(head->event);
    const struct word *place = find_place(rest, has_trace);
    if (place)
        head->place = between(place->start, rest.past[-1].end);
    if (has_trace && place != rest.first)
        head->trace = between(rest.first->start, (place ?: rest.past)[-1].end);
}

/* In a line as perf 6 wrote it, even the blanks in a name can be told from padding. Only those at
 * the start of a padded name cannot. Returns false for any other line. */
static bool find_exact_comm(const char *line, struct word_span words, struct bytes *comm)
{
    const struct word *id = words.past;
    size_t digits = strcspn(id->start, "/" BLANKS);
    const char *id_end = id->start + digits;
    if ((size_t)(id_end - line) <= MAX(digits, ID_WIDTH))
        return false;
    const char *end = id_end - MAX(digits, ID_WIDTH) - 1;
    if (id > words.first && end < id[-1].end)
        return false;
    if (end == line + COMM_WIDTH && *line == ' ' && end > comm_limit(line)) {
        *comm = between(MIN(words.first->start, end), end);
        return true;
    }
    *comm = between(line, end);
    return end <= comm_limit(line) && ends_with(line, ": ");
}

static void take_comm(struct script_head *head, const char *line, struct word_span words)
{
    struct bytes exact;
    if (head->fields & HEAD_TID && find_exact_comm(line, words, &exact))
        head->comm = exact;
    else if (words.past > words.first)
        head->comm = between(words.first->start, words.past[-1].end);
    else
        return;
    head->fields |= HEAD_COMM;
}

static bool has_padded_comm(const char *line)
{
    size_t length = strnlen(line, COMM_WIDTH + 1);
    return *line == ' ' && length >= COMM_WIDTH && line[COMM_WIDTH - 1] != ' ' &&
           (length == COMM_WIDTH || line[COMM_WIDTH] == ' ');
}

/* Mail and web pages squeeze blanks, and other tools print none. */
static bool has_kept_padding(const struct script_head *head, const char *line,
                             const struct word *time)
{
    return (has_padded_comm(line) || ends_with(line, " ")) && time->width >= TIME_WIDTH &&
           (!(head->fields & HEAD_PERIOD) || time[1].width >= PERIOD_WIDTH);
}

struct script_head head_parse(struct head_parser *parser, const char *line)
{
    struct script_head head = {.pid = -1, .tid = -1, .cpu = -1, .period = 1};
    const struct word_span all = words_split(&parser->words, line);
    const char *limit = comm_limit(line + strspn(line, BLANKS));
    const struct word *time = find_anchor(all, limit, word_is_time);
    struct word_span origin = {all.first, time ?: all.past};
    bool is_padded = has_padded_comm(line);
    while (is_padded && origin.first < origin.past && origin.first->end <= line + COMM_WIDTH)
        origin.first++;

    struct word_span rest;
    if (time) {
        char digits[32] = {0};
        memcpy(digits, time->start, MIN(word_length(time) - 1, sizeof digits - 1));
        /* With --reltime, perf 6.1 prints what came just before its origin as 2^64 ns less that. */
        if (!parse_seconds(digits, &head.time))
            head.time = 0;
        head.fields |= HEAD_TIME;
        rest = (struct word_span){time + 1, all.past};
        take_after_time(&head, &rest);
        origin.first = all.first;
    } else {
        rest = divide_without_time(&head, &origin, is_padded ? line : limit);
    }
    bool lacks_padding = time && !has_kept_padding(&head, line, time);
    take_origin(&head, &origin, parser->has_ids && lacks_padding);
    take_rest(&head, rest);
    take_comm(&head, line, (struct word_span){all.first, origin.past});

    bool has_numbers = head.fields & (HEAD_TID | HEAD_CPU | HEAD_PERIOD) ||
                       (head.place.size && word_is_address(rest.first));
    head.is_in_columns = origin.past > all.first
                             ? is_padded && origin.past[-1].end == line + COMM_WIDTH
                             : has_numbers && (*line == ' ' || head.place.size);
    return head;
}
