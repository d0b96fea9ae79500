#include "runtimes/launch.h"

#include "base/io.h"
#include "base/text.h"
#include "host/host.h"
#include "runtimes/tool.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE_LIMIT 256
#define FIRST_JAVA 17

struct runtime {
    const char *name;
    const char *programs; /* this and the next two are patterns */
    const char *own_choice;
    const char *conflicts;
    const char *variables[3]; /* that hold more options */
    bool (*add_flags)(struct launch *launch, const struct runtime *runtime, const char *program);
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *find_in_variables(struct launch *launch, const struct runtime *runtime,
                                     const char *pattern)
{
    for (size_t i = 0; i < COUNT_OF(runtime->variables) && runtime->variables[i]; i++) {
        char *rest = arena_strdup(&launch->arena, getenv(runtime->variables[i]) ?: "");
        for (char *word; (word = next_item(&rest, " \t\n\"'"));)
            if (matches(pattern, word))
                return word;
    }
    return NULL;
}

/* The runtime's options end at a word that can be neither an option nor the value of one. */
static const char *find_option(struct launch *launch, const struct runtime *runtime,
                               const text_vec *words, const char *pattern)
{
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        const char *before = words->items[i - 1];
        if (matches(pattern, word))
            return word;
        if (!matches("[-@]*", word) && (*before != '-' || strchr(before, '=')))
            break;
    }
    return find_in_variables(launch, runtime, pattern);
}

static bool add_java_flags(struct launch *launch, const struct runtime *runtime,
                           const char *program)
{
    static const char field[] = "JAVA_VERSION=\"";
    char *release = host_read(&(struct host){0}, "%.*s../release",
                              (int)(base_name(program) - program), program);
    const char *version = release ? strstr(release, field) : NULL;
    bool is_recent = version && strtol(version + strlen(field), NULL, 10) >= FIRST_JAVA &&
                     !strcasestr(release, "openj9");
    free(release);
    if (!is_recent)
        return false;
    const char *flags[] = {"-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions",
                           "-XX:+DumpPerfMapAtExit", "-XX:-UnlockDiagnosticVMOptions"};
    /* The variables are read first, and what they unlock must stay so. */
    bool stays_unlocked = find_in_variables(launch, runtime, "-XX:+UnlockDiagnosticVMOptions");
    vec_append(&launch->words, flags, COUNT_OF(flags) - stays_unlocked);
    return true;
}

static const struct runtime runtimes[] = {
    {.name = "the JVM",
     .programs = "java",
     .own_choice = "-XX:[-+]DumpPerfMapAtExit",
     .conflicts = "-XX:@(+Print*Flags*|+PrintVMOptions|Flags=*)",
     .variables = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"},
     .add_flags = add_java_flags},
};

/* Returns the path that execvp() would run, or NULL. */
static const char *find_program(struct launch *launch, const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? name : NULL;
    char *rest = arena_strdup(&launch->arena, getenv("PATH") ?: "/bin:/usr/bin");
    for (char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = arena_printf(&launch->arena, "%s%s%s", folder, *folder ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static char *read_first_line(struct launch *launch, const char *path)
{
    char line[FIRST_LINE_LIMIT] = "";
    int fd = path ? open_regular_file(path) : -1;
    if (fd >= 0)
        read_some(fd, line, sizeof line - 1);
    close_fd(&fd);
    return arena_strndup(&launch->arena, line, strcspn(line, "\n"));
}

/* Spells out what "#!/usr/bin/node" or "#!/usr/bin/env node" does. */
static void list_words(struct launch *launch, char *const *command, text_vec *words)
{
    const char *path = find_program(launch, *command);
    char *line = read_first_line(launch, path);
    char *rest = starts_with(line, "#!") && !strchr(line, '\r') ? line + strlen("#!") : NULL;
    const char *interpreter = next_item(&rest, " \t");
    if (interpreter && text_equal(base_name(interpreter), "env"))
        interpreter = next_item(&rest, " \t");
    if (interpreter && !next_item(&rest, " \t")) {
        vec_push(words, interpreter);
        vec_push(words, path);
        command++;
    }
    for (; *command; command++)
        vec_push(words, *command);
}

/* Sets `program` to its file, without links. A script of that name may do anything with flags. */
static const struct runtime *find_runtime(struct launch *launch, const char *name,
                                          const char **program)
{
    const char *path = find_program(launch, name);
    char *real_path = path ? realpath(path, NULL) : NULL;
    *program = arena_strdup(&launch->arena, real_path ?: "");
    free(real_path);
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (matches(runtimes[i].programs, base_name(*program)) &&
            starts_with(read_first_line(launch, *program), ELFMAG))
            return &runtimes[i];
    return NULL;
}

static void add_flags(struct launch *launch, const struct runtime *runtime, const char *program,
                      const text_vec *words, const struct notes *notes)
{
    const char *conflict = find_option(launch, runtime, words, runtime->conflicts);
    vec_push(&launch->words, *words->items);
    /* Node aborts if it cannot write its map, and a JVM prints a warning. */
    if (!conflict && access("/tmp", W_OK) == 0 && runtime->add_flags(launch, runtime, program)) {
        vec_append(&launch->words, words->items + 1, words->count - 1);
        vec_push(&launch->words, NULL);
        note(notes,
             NOTICE_PREFIX
             "adding the flags with which %s names its functions (--no-runtime-setup adds none)",
             runtime->name);
        return;
    }
    launch->words.count = 0;
    if (conflict)
        note(notes, "%s will not name its functions: the flags for that do not go with %s",
             runtime->name, conflict);
    else
        note(notes,
             "%s will not name its functions: that takes HotSpot %d, and a "
             "writable /tmp",
             runtime->name, FIRST_JAVA);
}

void launch_plan(struct launch *launch, char *const *command, const struct notes *notes)
{
    text_vec words = {0};
    list_words(launch, command, &words);
    const char *program;
    const struct runtime *runtime =
        words.count ? find_runtime(launch, *words.items, &program) : NULL;
    if (runtime && !find_option(launch, runtime, &words, runtime->own_choice))
        add_flags(launch, runtime, program, &words, notes);
    vec_free(&words);
}

void launch_exec(const void *context)
{
    const struct launch *launch = context;
    char map[32];
    snprintf(map, sizeof map, "/tmp/perf-%d.map", getpid());
    /* Another user's process may have had this pid. */
    struct stat status;
    if (launch->words.count && (lstat(map, &status) < 0 || status.st_uid == geteuid()))
        execvp(*launch->words.items, (char *const *)launch->words.items);
}

void launch_free(struct launch *launch)
{
    vec_free(&launch->words);
    arena_free(&launch->arena);
}
