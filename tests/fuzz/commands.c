/* What people and programs say to uncork: event strings, and control commands. */
#include "base/io.h"
#include "base/text.h"
#include "control/channel.h"
#include "control/options.h"
#include "events/parse.h"
#include "fuzz.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

void fuzz_events(struct cursor input)
{
    static const struct host machine = {.root = "machine"};
    char *text = fuzz_text(input);
    struct event_list list = {0};
    struct error error = {0};
    if (events_parse(&list, text, &machine, &error))
        require(list.all.count && list.all.count <= EVENT_LIMIT);
    else
        require(!list.all.count && *error.message);
    vec_for_each (event, &list.all) {
        require(*event->name && event->unit && event->leader <= event_index(&list, event));
        require(event_leads(&list, &list.all.items[event->leader]));
    }
    event_list_free(&list);
    free(text);
}

static enum name_match match_name(void *context, const char *name)
{
    return text_equal(name, "cpu-clock")    ? NAME_KNOWN
           : starts_with("cpu-clock", name) ? NAME_INCOMPLETE
                                            : NAME_UNKNOWN;
}

/* Returns how many bytes of answers are due. */
static size_t serve(struct channel *channel)
{
    size_t due = 0;
    channel_transfer(channel);
    for (struct request request; channel_next(channel, &request, match_name, NULL);) {
        require(request.kind <= REQUEST_UNKNOWN && strlen(request.argument) < REQUEST_LIMIT);
        channel_answer(channel, request.kind != REQUEST_UNKNOWN);
        due += channel->protocol == PROTOCOL_TEXT ? sizeof "ack\n" : 1;
    }
    require(channel->received.count - channel->parsed <= REQUEST_LIMIT + PIPE_BUF);
    return due;
}

static void parse_schedule(struct cursor input)
{
    char *text = fuzz_text(input);
    struct schedule schedule = {0};
    struct error error;
    if (schedule_parse(&schedule, text, &error))
        for (size_t i = 1; i < schedule.switches.count; i++)
            require(schedule.switches.items[i - 1] <= schedule.switches.items[i]);
    vec_free(&schedule.switches);
    free(text);
}

/* The first byte chooses the protocol, and the second how much arrives at a time. */
void fuzz_control(struct cursor input)
{
    enum protocol protocol = cursor_u8(&input) % 2 ? PROTOCOL_BYTES : PROTOCOL_TEXT;
    size_t piece = 1 + (size_t)cursor_u8(&input) * 8;
    parse_schedule(input);

    int commands[2];
    require(pipe2(commands, O_CLOEXEC | O_NONBLOCK) == 0);
    struct channel channel = {protocol, commands[0], fuzz_file_holding((struct bytes){0})};
    size_t due = 0;
    for (int writes = 0; input.left && writes < 256; writes++) {
        struct bytes sent = cursor_bytes(&input, MIN(piece, input.left));
        require(write_all(commands[1], sent.data, sent.size));
        due += serve(&channel);
    }
    close(commands[1]);
    due += serve(&channel);
    require((size_t)lseek(channel.out, 0, SEEK_END) == due);
    channel_close(&channel);
}
