#include "report/trace/syscall_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "host/syscalls.h"

#include <inttypes.h>
#include <stdio.h>

#define ARGUMENT_LIMIT 6
#define ERRNO_LIMIT 4096

bool syscall_sample_read(struct syscall_sample *call, struct tep_event *format, struct bytes raw,
                         const struct arch *arch)
{
    const char *name = format->name;
    *call = (struct syscall_sample){.format = format,
                                    .is_entry = starts_with(name, "sys_enter"),
                                    .is_raw = text_equal(format->system, "raw_syscalls")};
    if (!call->is_raw) {
        if (!text_equal(format->system, "syscalls") ||
            !starts_with(name, call->is_entry ? "sys_enter_" : "sys_exit_"))
            return false;
        snprintf(call->name, sizeof call->name, "%s", strchr(name + strlen("sys_"), '_') + 1);
        return true;
    }
    struct tep_format_field *id = tep_find_field(format, "id");
    if (!id)
        return false;
    int64_t number = (int64_t)tracepoint_number(id, raw);
    /* The numbers are known for this machine's architecture only. */
    name = arch == arch_of_host() ? syscall_name(number) : NULL;
    if (name)
        snprintf(call->name, sizeof call->name, "%s", name);
    else
        snprintf(call->name, sizeof call->name, "syscall_%" PRId64, number);
    return true;
}

static bool is_argument(const struct tep_format_field *field)
{
    return !starts_with(field->name, "__") && !text_equal(field->name, "nr");
}

static void put_argument(struct output *out, const struct tep_format_field *field, uint64_t value)
{
    const char *type = field->type;
    const char *name = field->name;
    bool is_int = (strstr(type, "int") && !strstr(type, "unsigned")) || ends_with(type, "pid_t");
    if (strchr(type, '*') || strstr(name, "flags") || strstr(name, "prot") ||
        (value > UINT32_MAX && (int64_t)value > 0 && !is_int))
        put_format(out, "%#" PRIx64, value);
    else if (ends_with(type, "umode_t"))
        put_format(out, "%#o", (uint16_t)value);
    else
        put_signed(out, is_int || ends_with(name, "fd") ? (int32_t)value : (int64_t)value, 0);
}

/* Newer kernels store some strings that an argument points to, in a field called __NAME_val. */
static bool put_stored_string(struct output *out, const struct tep_format_field *field,
                              struct bytes raw)
{
    char name[96];
    snprintf(name, sizeof name, "__%s_val", field->name);
    struct tep_format_field *stored = tep_find_field(field->event, name);
    if (!stored || !(stored->flags & TEP_FIELD_IS_DYNAMIC))
        return false;
    struct bytes bytes = tracepoint_variable_part(stored, raw);
    if (bytes.size < 2 || memchr(bytes.data, 0, bytes.size) != bytes.data + bytes.size - 1)
        return false;
    put_char(out, '"');
    put_name(out, (const char *)bytes.data, 0);
    put_char(out, '"');
    return true;
}

/* A raw call has only six numbers. Its own tracepoint, if the recording has that, names them. */
static struct tep_event *find_named_format(const struct syscall_sample *call)
{
    char name[96];
    snprintf(name, sizeof name, "sys_enter_%s", call->name);
    struct tep_event *format = tep_find_event_by_name(call->format->tep, "syscalls", name);
    snprintf(name, sizeof name, "sys_enter_new%s", call->name);
    return format ?: tep_find_event_by_name(call->format->tep, "syscalls", name);
}

static uint64_t raw_argument(const struct syscall_sample *call, struct bytes raw, int index)
{
    const struct tep_format_field *all = tep_find_field(call->format, "args");
    int size = all ? all->size / ARGUMENT_LIMIT : 0;
    return size ? tep_read_number(call->format->tep, raw.data + all->offset + index * size, size)
                : 0;
}

void put_syscall_arguments(struct output *out, const struct syscall_sample *call, struct bytes raw)
{
    struct tep_event *named = call->format;
    if (call->is_raw && !(named = find_named_format(call))) {
        for (int i = 0; i < ARGUMENT_LIMIT; i++)
            put_format(out, "%s%#" PRIx64, i ? ", " : "", raw_argument(call, raw, i));
        return;
    }
    int index = 0;
    for (struct tep_format_field *field = named->format.fields; field && index < ARGUMENT_LIMIT;
         field = field->next) {
        if (!is_argument(field))
            continue;
        put_text(out, index ? ", " : "");
        put_name(out, field->name, 0);
        put_text(out, ": ");
        if (call->is_raw)
            put_argument(out, field, raw_argument(call, raw, index));
        else if (!put_stored_string(out, field, raw))
            put_argument(out, field, tracepoint_number(field, raw));
        index++;
    }
}

int64_t syscall_result(const struct syscall_sample *call, struct bytes raw)
{
    struct tep_format_field *result = tep_find_field(call->format, "ret");
    return result ? (int64_t)tracepoint_number(result, raw) : 0;
}

bool syscall_failed(int64_t result)
{
    return result < 0 && result > -ERRNO_LIMIT;
}

void put_syscall_result(struct output *out, int64_t result)
{
    const char *name = syscall_failed(result) ? strerrorname_np((int)-result) : NULL;
    if (name)
        put_format(out, "-1 %s (%s)", name, strerror((int)-result));
    else if (result > UINT32_MAX)
        put_format(out, "%#" PRIx64, result);
    else
        put_signed(out, result, 0);
}
