#include "profile/cell.h"

#include "base/text.h"

#include <inttypes.h>
#include <strings.h>

static const struct {
    const char *name, *heading;
} keys[SORT_KEY_COUNT] = {
    [SORT_COMM] = {"comm", "Command"},
    [SORT_PID] = {"pid", "    Pid:Command"},
    [SORT_TID] = {"tid", "    Tid:Command"},
    [SORT_TGID] = {"tgid", "   Tgid:Command"},
    [SORT_DSO] = {"dso", "Shared Object"},
    [SORT_SYMBOL] = {"symbol", "Symbol"},
    [SORT_SOURCE_LINE] = {"srcline", "Source:Line"},
    [SORT_SOURCE_FILE] = {"srcfile", "Source File"},
    [SORT_CPU] = {"cpu", "CPU"},
    [SORT_REGION] = {"region", "Region"},
    [SORT_PARENT] = {"parent", "Parent symbol"},
    [SORT_CGROUP] = {"cgroup", "Cgroup"},
    [SORT_COMMAND_LINE] = {"cmdline", "Command Line"},
    [SORT_PARALLELISM] = {"parallelism", "Parallelism"},
};

bool sort_key_named(const char *name, enum sort_key *key, struct error *error)
{
    for (*key = 0; *key < SORT_KEY_COUNT; (*key)++)
        if (strncasecmp(keys[*key].name, name, strlen(name)) == 0)
            return true;
    error_set(error, 0, "uncork cannot sort by '%s'. The keys are:", name);
    for (size_t i = 0; i < SORT_KEY_COUNT; i++)
        error_append(error, " %s", keys[i].name);
    return false;
}

const char *sort_key_heading(enum sort_key key)
{
    return keys[key].heading;
}

bool sort_key_is_of_site(enum sort_key key)
{
    return key == SORT_DSO || key == SORT_SYMBOL || key == SORT_SOURCE_LINE ||
           key == SORT_SOURCE_FILE;
}

/* A thread keeps its row when it changes its name, and goes by its last. */
static void put_task(struct output *out, const struct tasks *tasks, int32_t tid)
{
    const struct thread *thread = tasks_peek(tasks, tid);
    put_format(out, "%7d:%s", tid, thread ? thread->name : "");
}

/* As in ps, a process without one has its name in brackets. */
static void put_command_line(struct output *out, const struct context *context)
{
    const struct program *program = context->program;
    if (program && program->line)
        put_text(out, program->line);
    else
        put_format(out, "[%s]", program ? program->name ?: "unknown" : context->comm);
}

static void put_symbol(struct output *out, const struct site *site)
{
    put_text(out, site->in_kernel ? "[k] " : "[.] ");
    if (site->function)
        put_text(out, site->function);
    else
        put_format(out, "%#.16" PRIx64, site->offset);
    if (site->function && site->is_inlined)
        put_text(out, " (inlined)");
}

void put_cell(struct output *out, enum sort_key key, const struct context *context,
              const struct site *site, const struct tasks *tasks, bool with_full_paths)
{
    const char *file = !site->file ? "??" : with_full_paths ? site->file : base_name(site->file);
    switch (key) {
    case SORT_COMM:
        put_text(out, context->comm);
        break;
    case SORT_PID:
    case SORT_TID:
    case SORT_TGID:
        put_task(out, tasks, key == SORT_TGID ? context->pid : context->tid);
        break;
    case SORT_DSO:
        put_text(out, site_binary_name(site));
        break;
    case SORT_SYMBOL:
        put_symbol(out, site);
        break;
    case SORT_SOURCE_LINE:
        put_format(out, "%s:%u", file, site->line);
        break;
    case SORT_SOURCE_FILE:
        put_text(out, file);
        break;
    case SORT_REGION:
        put_text(out, context->region ? context->region->path : "[none]");
        break;
    case SORT_COMMAND_LINE:
        put_command_line(out, context);
        break;
    case SORT_PARALLELISM:
        put_unsigned(out, context->parallelism, (int)strlen(keys[key].heading));
        break;
    case SORT_CGROUP:
        put_text(out, context->cgroup ?: "unknown");
        break;
    default:
        put_format(out, "%.3d", context->cpu);
    }
}
