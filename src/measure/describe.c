#include "measure/describe.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/io.h"
#include "base/secrets.h"
#include "base/text.h"
#include "elf/file.h"
#include "host/kernel.h"
#include "host/namespaces.h"
#include "host/pmu.h"
#include "host/topology.h"
#include "host/tracefs.h"
#include "perfdata/feature.h"
#include "perfdata/tracing.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#define CLOCK_DATA_VERSION 1
/* A longer command line would not fit into a pipe's record. */
#define COMMAND_LINE_LIMIT (48 * KIB)

void describe_events(struct metadata *metadata, const struct descriptors *set,
                     const struct sampling_options *stored_as)
{
    const struct event_list *events = set->events;
    for (const struct event *event = events->all.items; event < tracker_of(events); event++) {
        if (stored_as && event_samples_wakers(event))
            break;
        struct perf_event_attr attr =
            stored_as ? sampling_stored_attr(events, event, stored_as) : event->attr;
        struct recorded_event *listed = metadata_add_event(metadata, &attr, event->name);
        listed->leader = (uint32_t)event->leader;
        listed->group_name = event->group_name;
        if (event_leads(events, event) && event_group_size(events, event) > 1)
            listed->group_size = (uint32_t)event_group_size(events, event);
    }
    vec_for_each (descriptor, &set->all) {
        size_t listed = descriptor->event < metadata->events.count ? descriptor->event : 0;
        metadata_add_id(metadata, metadata->events.items[listed], descriptor->id);
    }
}

void describe_vdso(struct metadata *metadata)
{
    struct bytes image = own_vdso();
    struct elf_file *vdso =
        image.size ? elf_file_adopt(xmemdup(image.data, image.size), image.size) : NULL;
    if (vdso && vdso->build_id.size)
        metadata_add_binary(metadata, (struct recorded_binary){.path = "[vdso]",
                                                               .build_id = vdso->build_id,
                                                               .cpu_mode = PERF_RECORD_MISC_USER});
    elf_file_close(vdso);
}

/* Returns the value of the first "NAME : value" line, for the caller to free. */
static char *cpuinfo_field(const char *cpuinfo, const char *name)
{
    for (const char *line = cpuinfo; *line; line += strcspn(line, "\n"), line += *line != 0) {
        const char *rest = starts_with(line, name) ? line + strlen(name) : "";
        rest += strspn(rest, " \t");
        if (starts_with(rest, ": "))
            return xstrndup(rest + 2, strcspn(rest + 2, "\n"));
    }
    return xstrdup("");
}

static void describe_processor(struct metadata *metadata, const struct host *host)
{
    /* The first processor's entry is enough, and each further one takes time. */
    char cpuinfo[KIB] = "";
    int fd = host_open(host, O_RDONLY, "/proc/cpuinfo");
    if (fd < 0 || read(fd, cpuinfo, sizeof cpuinfo - 1) < 0)
        *cpuinfo = 0;
    close_fd(&fd);

    static const char *const names[] = {"model name", "vendor_id", "cpu family", "model",
                                        "stepping"};
    char *values[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        values[i] = cpuinfo_field(cpuinfo, names[i]);
    if (*values[0])
        feature_store_text(metadata, FEATURE_CPU_DESCRIPTION, values[0]);
    if (*values[1])
        feature_store_text(metadata, FEATURE_CPU_ID,
                           arena_printf(&metadata->arena, "%s,%s,%s,%s", values[1], values[2],
                                        values[3], values[4]));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        free(values[i]);
}

static void pack_groups(byte_vec *out, const struct cpu_groups *groups)
{
    pack_u32(out, (uint32_t)groups->lists.count);
    vec_for_each (list, &groups->lists)
        feature_pack_text(out, *list);
}

static void describe_topology(struct metadata *metadata, const struct host *host,
                              const cpu_set *online)
{
    struct cpu_groups sockets = {0};
    struct cpu_groups cores = {0};
    byte_vec content = {0};
    cpu_groups_read(&sockets, host, online, SHARE_SOCKET);
    cpu_groups_read(&cores, host, online, SHARE_CORE);
    pack_groups(&content, &sockets);
    pack_groups(&content, &cores);
    for (size_t cpu = 0; cpu <= (size_t)vec_last(online); cpu++) {
        pack_u32(&content, *vec_slot(&cores.ids, cpu));
        pack_u32(&content, *vec_slot(&sockets.ids, cpu));
    }
    feature_store(metadata, FEATURE_CPU_TOPOLOGY, &content);
    cpu_groups_free(&sockets);
    cpu_groups_free(&cores);
}

static void describe_cpus(struct metadata *metadata, const struct host *host)
{
    cpu_set online = {0};
    struct error ignored;
    if (!cpus_online(&online, host, &ignored) || !online.count)
        return;
    byte_vec content = {0};
    pack_u32(&content, (uint32_t)vec_last(&online) + 1);
    pack_u32(&content, (uint32_t)online.count);
    feature_store(metadata, FEATURE_CPU_COUNT, &content);
    /* In a pipe, perf takes the record's padding for more fields. */
    if (!metadata->is_pipe)
        describe_topology(metadata, host, &online);
    vec_free(&online);
}

static void describe_pmus(struct metadata *metadata, const struct host *host)
{
    struct pmus pmus = {0};
    byte_vec content = {0};
    pmus_read_types(&pmus, host);
    pack_u32(&content, (uint32_t)pmus.all.count);
    vec_for_each (pmu, &pmus.all) {
        pack_u32(&content, pmu->type);
        feature_pack_text(&content, pmu->name);
    }
    feature_store(metadata, FEATURE_PMU_MAPPINGS, &content);
    pmus_free(&pmus);
}

static void describe_command_line(struct metadata *metadata, char *const *words)
{
    byte_vec content = {0};
    uint32_t count = 0;
    pack_u32(&content, 0);
    for (; words[count] && content.count + strlen(words[count]) < COMMAND_LINE_LIMIT; count++) {
        char *masked = mask_secrets(words[count], count ? words[count - 1] : "");
        feature_pack_text(&content, masked);
        free(masked);
    }
    memcpy(content.items, &count, sizeof count);
    feature_store(metadata, FEATURE_COMMAND_LINE, &content);
}

void describe_hardware(struct metadata *metadata, const struct host *host)
{
    describe_processor(metadata, host);
    describe_cpus(metadata, host);
    describe_pmus(metadata, host);
}

void describe_system(struct metadata *metadata, char *const *command_line)
{
    struct utsname system;
    if (uname(&system) == 0) {
        feature_store_text(metadata, FEATURE_HOSTNAME, system.nodename);
        feature_store_text(metadata, FEATURE_OS_RELEASE, system.release);
        feature_store_text(metadata, FEATURE_ARCH, system.machine);
    }
    struct sysinfo memory;
    if (sysinfo(&memory) == 0) {
        byte_vec content = {0};
        pack_u64(&content, (uint64_t)memory.totalram * memory.mem_unit / KIB);
        feature_store(metadata, FEATURE_TOTAL_MEMORY, &content);
    }
    feature_store_text(metadata, FEATURE_VERSION, "uncork " UNCORK_VERSION);
    describe_command_line(metadata, command_line);
}

void describe_clock(struct metadata *metadata, int clock)
{
    struct timespec resolution = {0};
    byte_vec content = {0};
    clock_getres(clock, &resolution);
    pack_u64(&content, (uint64_t)resolution.tv_nsec);
    feature_store(metadata, FEATURE_CLOCK_RESOLUTION, &content);

    pack_u32(&content, CLOCK_DATA_VERSION);
    pack_u32(&content, (uint32_t)clock);
    pack_u64(&content, clock_ns(CLOCK_REALTIME));
    pack_u64(&content, record_clock_ns(clock));
    feature_store(metadata, FEATURE_CLOCK_DATA, &content);
}

struct format_list {
    VEC(struct tracing_format) formats;
    struct interner names;
    struct arena arena;
};

/* Moves a text from malloc into the list's arena. NULL becomes "". */
static const char *keep(struct format_list *list, char *text)
{
    const char *kept = arena_strdup(&list->arena, text ?: "");
    free(text);
    return kept;
}

static bool add_format(struct format_list *list, const struct tracefs *tracefs, const char *name)
{
    if (is_interned(&list->names, name, strlen(name)))
        return true;
    char *text = tracefs_format(tracefs, name);
    if (!text)
        return false;
    intern_text(&list->names, name);
    vec_push(&list->formats,
             (struct tracing_format){arena_strndup(&list->arena, name, strcspn(name, ":")),
                                     keep(list, text)});
    return true;
}

static bool add_event_formats(struct format_list *list, const struct tracefs *tracefs,
                              const struct event *event, struct error *error)
{
    const char *name =
        event->tracepoint ?: keep(list, tracefs_name_of(tracefs, event->attr.config));
    if (!add_format(list, tracefs, name))
        return fail_errno(error, "cannot read the format of %s in %s", event->name, tracefs->path);
    /* A raw system call has only numbers; each call's own tracepoint knows what they are. */
    if (text_equal(name, "raw_syscalls:sys_enter")) {
        struct listing calls = {0};
        tracefs_list(tracefs, "syscalls", "sys_enter_*", &calls);
        vec_for_each (call, &calls.names)
            add_format(list, tracefs, *call);
        listing_free(&calls);
    }
    return true;
}

bool describe_tracepoints(struct metadata *metadata, const struct event_list *events,
                          const struct host *host, struct error *error)
{
    struct format_list list = {0};
    struct tracefs tracefs;
    bool ok = true;
    vec_for_each (event, &events->all)
        if (ok && event->attr.type == PERF_TYPE_TRACEPOINT && !event_samples_wakers(event))
            ok = (list.formats.count || tracefs_find_or_mount(&tracefs, host, error)) &&
                 add_event_formats(&list, &tracefs, event, error);
    if (ok && list.formats.count)
        tracing_store(
            metadata,
            &(struct tracing_files){
                .header_page = keep(&list, tracefs_read(&tracefs, "events/header_page")),
                .header_event = keep(&list, tracefs_read(&tracefs, "events/header_event")),
                .printk_formats = keep(&list, tracefs_read(&tracefs, "printk_formats")),
                .formats = list.formats.items,
                .format_count = list.formats.count});
    vec_free(&list.formats);
    interner_free(&list.names);
    arena_free(&list.arena);
    return ok;
}

void describe_sample_times(struct metadata *metadata, uint64_t first, uint64_t last)
{
    struct cursor stored = feature_cursor(metadata, FEATURE_SAMPLE_TIME);
    uint64_t stored_first = cursor_u64(&stored) ?: first;
    uint64_t stored_last = cursor_u64(&stored);
    byte_vec content = {0};
    pack_u64(&content, first ? MIN(first, stored_first) : stored_first);
    pack_u64(&content, MAX(last, stored_last));
    feature_store(metadata, FEATURE_SAMPLE_TIME, &content);
}
