/* libtraceevent's parser is not ours, and does not survive fuzzing. So it gets only the format in
 * the file "tracepoint", with any digits in its fields: those are what uncork has to check. */
#include "base/io.h"
#include "fuzz.h"

#include <ctype.h>
#include <traceevent/event-parse.h>

__typeof__(tep_parse_event) __real_tep_parse_event, __wrap_tep_parse_event;

static bool has_known_shape(const char *text, size_t size)
{
    static byte_vec known;
    if (!known.count) {
        int fd = open_regular_file("tracepoint");
        require(fd >= 0 && read_to_end(fd, &known));
        close_fd(&fd);
    }
    const char *shape = (const char *)known.items;
    size_t fields_end = (size_t)(strstr(shape, "print fmt") - shape);
    bool fits = size == known.count;
    for (size_t i = 0; fits && i < size; i++)
        fits = text[i] == shape[i] ||
               (i < fields_end && isdigit((uint8_t)text[i]) && isdigit((uint8_t)shape[i]));
    return fits;
}

enum tep_errno __wrap_tep_parse_event(struct tep_handle *tep, const char *text, unsigned long size,
                                      const char *system)
{
    return has_known_shape(text, size) ? __real_tep_parse_event(tep, text, size, system)
                                       : TEP_ERRNO__PARSE_EVENT_FAILED;
}
