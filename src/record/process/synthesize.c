#include "record/process/synthesize.h"

#include "binaries/binary.h"
#include "host/kernel.h"
#include "host/maps.h"
#include "host/namespaces.h"
#include "host/threads.h"
#include "record/process/moved_text.h"
#include "session/parallelism.h"

#include <sys/mman.h>

static void add(const struct synthesizer *synthesizer, uint32_t type, uint16_t misc,
                union sideband body, byte_vec *out)
{
    sideband_encode(synthesizer->attr, type, &body, &(struct sample){.misc = misc}, out);
}

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name,
                     byte_vec *out)
{
    add(synthesizer, PERF_RECORD_COMM, 0,
        (union sideband){.comm = {.pid = pid, .tid = tid, .name = name}}, out);
}

void synthesize_process(const struct synthesizer *synthesizer, pid_t pid, byte_vec *out)
{
    pid_vec tids = {0};
    char *maps = NULL;
    threads_of_process(synthesizer->host, pid, &tids);
    vec_for_each (tid, &tids) {
        char *name = host_read(synthesizer->host, "/proc/%d/task/%d/comm", pid, *tid);
        if (name && *name) {
            name[strlen(name) - 1] = 0;
            synthesize_name(synthesizer, pid, *tid, name, out);
        }
        free(name);
        /* A first thread that has ended before the others shows no maps. */
        if (!maps || !*maps) {
            free(maps);
            maps = host_read(synthesizer->host, "/proc/%d/task/%d/maps", pid, *tid);
        }
    }

    mapping_vec mappings = maps_parse(maps);
    vec_for_each (listed, &mappings) {
        struct mmap_record mapping = *listed;
        mapping.pid = mapping.tid = pid;
        restore_moved_text(&mapping, &mappings);
        bool is_code = mapping.protection & PROT_EXEC;
        if (is_code || synthesizer->attr->mmap_data)
            add(synthesizer, PERF_RECORD_MMAP2,
                PERF_RECORD_MISC_USER | (is_code ? 0 : PERF_RECORD_MISC_MMAP_DATA),
                (union sideband){.mmap = mapping}, out);
    }
    vec_free(&mappings);
    free(maps);
    vec_free(&tids);
}

void synthesize_pause(const struct synthesizer *synthesizer, byte_vec *out)
{
    const struct perf_event_attr *attr = synthesizer->attr;
    size_t start = record_begin(out, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT);
    record_end_with_id(out, start, attr,
                       &(struct sample){.pid = EVERY_THREAD,
                                        .tid = EVERY_THREAD,
                                        .time = record_clock_ns(attr->clockid)});
}

static void add_kernel_map(const struct synthesizer *synthesizer, struct mmap_record mapping,
                           byte_vec *out)
{
    mapping.pid = -1;
    mapping.protection = PROT_READ | PROT_EXEC;
    add(synthesizer, mapping.file.build_id.size ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
        PERF_RECORD_MISC_KERNEL, (union sideband){.mmap = mapping}, out);
}

void synthesize_kernel(const struct synthesizer *synthesizer, struct metadata *metadata,
                       byte_vec *out)
{
    const char *landmark;
    uint64_t text = kernel_text_start(synthesizer->host, &landmark);
    /* Where addresses are hidden, all of the upper half is taken for the kernel. */
    uint64_t start = text ?: BIT(63);
    uint64_t end = UINT64_MAX;
    kernel_module_vec modules = {0};
    kernel_modules(synthesizer->host, &modules, &metadata->arena);
    vec_for_each (module, &modules)
        end = module->start > start ? MIN(end, module->start) : end;

    struct build_id id = kernel_build_id(synthesizer->host);
    if (id.size)
        metadata_add_binary(metadata,
                            (struct recorded_binary){.path = KERNEL_PATH,
                                                     .build_id = id,
                                                     .cpu_mode = PERF_RECORD_MISC_KERNEL});
    add_kernel_map(
        synthesizer,
        (struct mmap_record){.start = start,
                             .size = end - start,
                             .offset = text,
                             .file = {.build_id = id},
                             .path = arena_printf(&metadata->arena, KERNEL_PATH "%s", landmark)},
        out);
    vec_for_each (module, &modules)
        add_kernel_map(synthesizer,
                       (struct mmap_record){.start = module->start,
                                            .size = module->size,
                                            .file = {.build_id = module->build_id},
                                            .path = module->name},
                       out);
    vec_free(&modules);
}
