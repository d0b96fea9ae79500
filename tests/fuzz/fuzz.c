#include "fuzz.h"

#include "base/io.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/mman.h>

static fuzz_target *target;

static fuzz_target *target_named(const char *name)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {
        {"file", fuzz_file},
        {"pipe", fuzz_pipe},
        {"folded", fuzz_file},
        {"script", fuzz_file},
        {"events", fuzz_events},
        {"control", fuzz_control},
        {"regions", fuzz_regions},
        {"jit", fuzz_jit},
        {"embedded", fuzz_embedded},
        {"unwind", fuzz_unwind},
        {"dwarf", fuzz_debug_information},
        {"heap", fuzz_heap},
        {"waits", fuzz_waits},
        {"stacks", fuzz_outer_stacks},
        {"hotspot", fuzz_hotspot},
        {"python", fuzz_python},
        {"v8", fuzz_v8},
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(targets[i].name, name))
            return targets[i].run;
    fprintf(stderr, "there is no fuzz target '%s'\n", name);
    exit(2);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *first = *argc > 1 ? (*argv)[1] : "";
    target = target_named(starts_with(first, "--target=") ? strchr(first, '=') + 1 : "");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target(cursor_over(data, size));
    return 0;
}

/* The sanitizers' own output is the only one that libFuzzer leaves open. */
// NOLINTNEXTLINE(readability-redundant-declaration)
void __sanitizer_report_error_summary(const char *summary) __attribute__((weak));

void fuzz_fail(const char *file, int line, const char *condition)
{
    char message[512];
    snprintf(message, sizeof message, "%s:%d: required %s", file, line, condition);
    if (__sanitizer_report_error_summary)
        __sanitizer_report_error_summary(message);
    else
        fprintf(stderr, "%s\n", message);
    abort();
}

int fuzz_file_holding(struct bytes content)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    require(fd >= 0 && pwrite_all(fd, content.data, content.size, 0));
    return fd;
}

char *fuzz_text(struct cursor input)
{
    return xstrndup(input.left ? (const char *)input.next : "", input.left);
}

/* The linker sends here every path that comes from an input. */
int __real_open_regular_file(const char *path);
int __wrap_open_regular_file(const char *path);
int __wrap_open_regular_file_guarded(const char *path);

int __wrap_open_regular_file(const char *path)
{
    return __real_open_regular_file(base_name(path));
}

int __wrap_open_regular_file_guarded(const char *path)
{
    return __wrap_open_regular_file(path);
}

struct memory_span fuzz_copy_of(struct memory_span all, uint64_t address, size_t size,
                                uint8_t **last)
{
    free(*last);
    *last = span_holds(all, address, size) ? xmemdup(span_at(all, address), size) : NULL;
    return (struct memory_span){.address = address, .bytes = {*last, *last ? size : 0}};
}
