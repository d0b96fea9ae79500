#include "runtimes/hotspot/detect.h"

#include "base/text.h"
#include "elf/symbols.h"

#include <ctype.h>

#define REMEDY                                                                                \
    "; for names and whole stacks start it with -XX:+PreserveFramePointer and have it write " \
    "a perf map, as -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit does from 17"

/* It describes itself as "... VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13), built on ...".
 * Returns 0 if it does not, and 1 for Java 8, which was 1.8. */
static unsigned find_version(const struct elf_file *file)
{
    static const char mark[] = " JRE (";
    struct section section = elf_file_section(file, ".rodata");
    struct bytes text = section_bytes(&section);
    const uint8_t *found = text.size ? memmem(text.data, text.size, mark, strlen(mark)) : NULL;
    unsigned version = 0;
    for (size_t at = found ? (size_t)(found - text.data) + strlen(mark) : text.size;
         at < text.size && isdigit(text.data[at]) && version < 1000; at++)
        version = 10 * version + text.data[at] - '0';
    return version;
}

/* Returns a refusal, or NULL. */
static char *find_details(const struct elf_file *file, struct hotspot_details *details)
{
    for (size_t i = 0; i < HOTSPOT_EXPORT_COUNT; i++) {
        details->exports[i] = elf_export_address(file, hotspot_export_names[i]);
        if (!details->exports[i])
            return xasprintf("it does not export %s" REMEDY, hotspot_export_names[i]);
    }
    if (file->header.e_machine != EM_X86_64)
        return xstrdup("its frames are read only on x86-64" REMEDY);
    details->version = find_version(file);
    if (details->version < OLDEST_JAVA || details->version > NEWEST_JAVA)
        return xasprintf("it is none of the versions that this uncork knows, %d to %d" REMEDY,
                         OLDEST_JAVA, NEWEST_JAVA);
    return NULL;
}

bool hotspot_detect(const struct elf_file *file, const char *path,
                    struct interpreter_binary *binary)
{
    if (!elf_export_address(file, hotspot_export_names[EXPORT_FIELDS]) &&
        !starts_with(base_name(path), "libjvm.so"))
        return false;
    struct hotspot_details details;
    binary->refusal = find_details(file, &details);
    if (!binary->refusal)
        binary->details = xmemdup(&details, sizeof details);
    return true;
}
