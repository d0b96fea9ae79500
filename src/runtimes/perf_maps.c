#include "runtimes/perf_maps.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANSWER_TIMEOUT (15 * NS_PER_S)
#define ANSWER_POLL_US 5000
#define FIRST_LINE_LIMIT 256

struct runtime {
    const char *name;
    const char *programs; /* a pattern for their file names */
    const char *variable, *options;
    const char *own_choice; /* a pattern for a word by which the user has asked for names */
    const char *flag;
};

enum { NODE, JAVA, PYTHON };

static const struct runtime known[] = {
    [NODE] = {"Node", "node?(js)", "NODE_OPTIONS",
              "--perf-basic-prof --interpreted-frames-native-stack", "*--perf[-_]?(basic[-_])prof*",
              "--perf-basic-prof"},
    /* Before Java 17 the last of these is unknown. */
    [JAVA] = {"the JVM", "@(java|mvn|mvnw|gradle|gradlew|kotlin|scala|clojure)",
              "JAVA_TOOL_OPTIONS",
              "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer "
              "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
              "*DumpPerfMapAtExit*", "-XX:+PreserveFramePointer"},
    [PYTHON] = {"Python", "python?(3|3.1[2-9]*|3.[2-9][0-9]*)", "PYTHONPERFSUPPORT", "1",
                "?(-X)perf?(_jit)", "-X perf"},
};

static const struct host here;

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const struct runtime *runtime_named(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (matches(known[i].programs, base_name(path)))
            return &known[i];
    return NULL;
}

/* Returns the file that exec would run, without links, or NULL. The caller frees it. */
static char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return realpath(name, NULL);
    char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
    char *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = next_item(&rest, ":"));) {
        char *path = xasprintf("%s/%s", folder, name);
        found = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
    }
    free(folders);
    return found;
}

static const struct runtime *runtime_of_program(const char *name, bool may_be_script);

/* "#!/usr/bin/node", or "#!/usr/bin/env -S node --flag". */
static const struct runtime *runtime_of_script(const char *path)
{
    char line[FIRST_LINE_LIMIT] = "";
    int fd = open_regular_file(path);
    bool is_script = fd >= 0 && read_some(fd, line, sizeof line - 1) > 0 && starts_with(line, "#!");
    close_fd(&fd);
    line[strcspn(line, "\r\n")] = 0;
    for (char *rest = line + 2, *word; is_script && (word = next_item(&rest, " \t"));)
        if (!text_equal(base_name(word), "env") && *word != '-' && !strchr(word, '='))
            return runtime_of_program(word, false);
    return NULL;
}

static const struct runtime *runtime_of_program(const char *name, bool may_be_script)
{
    char *path = find_program(name);
    const struct runtime *runtime = path ? runtime_named(path) : NULL;
    if (path && !runtime && may_be_script)
        runtime = runtime_of_script(path);
    free(path);
    return runtime;
}

static bool user_has_chosen(const struct runtime *runtime, char *const *command)
{
    const char *value = getenv(runtime->variable) ?: "";
    bool has_chosen = runtime == &known[PYTHON] ? *value : matches(runtime->own_choice, value);
    for (size_t i = 1; command[i]; i++)
        has_chosen |= matches(runtime->own_choice, command[i]) &&
                      (*command[i] == '-' || text_equal(command[i - 1], "-X"));
    return has_chosen;
}

void runtimes_set_up(struct runtimes *runtimes, char *const *command, const struct notes *notes)
{
    const struct runtime *runtime = runtime_of_program(*command, true);
    if (!runtime || user_has_chosen(runtime, command))
        return;
    /* The user's options come last, so that they win. */
    const char *own = getenv(runtime->variable) ?: "";
    setenv(runtime->variable,
           arena_printf(&runtimes->arena, "%s%s%s", runtime->options, *own ? " " : "", own), true);
    runtimes->set_up = runtime;
    runtimes->set_up_at = (int64_t)(clock_ns(CLOCK_REALTIME) / NS_PER_S);
    note(notes, "setting %s so that %s names its functions (--no-runtime-setup leaves it alone)",
         runtime->variable, runtime->name);
}

static bool run_quietly(char *const *command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    /* The tool is a JVM too, and must not leave a map of its own. */
    char *environment[] = {NULL};
    pid_t child;
    int failure = posix_spawnp(&child, *command, &actions, NULL, command, environment);
    posix_spawn_file_actions_destroy(&actions);

    int status = -1;
    uint64_t deadline = monotonic_ns() + ANSWER_TIMEOUT;
    while (!failure && waitpid(child, &status, WNOHANG) == 0) {
        if (monotonic_ns() > deadline)
            kill(child, SIGKILL);
        usleep(ANSWER_POLL_US);
    }
    return status == 0;
}

/* jcmd knocks with SIGQUIT, which would end a JVM that does not expect it. */
static bool is_listening_jvm(pid_t pid)
{
    char *status = host_read(&here, "/proc/%d/status", pid);
    char *maps = host_read(&here, "/proc/%d/maps", pid);
    bool listens = status && maps && strstr(maps, "/libjvm.so") &&
                   strtoull(status_field(status, "SigCgt"), NULL, 16) & BIT(SIGQUIT - 1);
    free(maps);
    free(status);
    return listens;
}

static bool has_map(const struct live_process *process)
{
    int fd = live_process_open_map(process);
    bool is_there = fd >= 0;
    close_fd(&fd);
    return is_there;
}

static void remove_map_later(struct runtimes *runtimes, const struct live_process *process)
{
    char *path = live_process_map_path(process);
    vec_push(&runtimes->files, arena_strdup(&runtimes->arena, path));
    free(path);
}

static bool ask_jvm(struct runtimes *runtimes, const struct live_process *process,
                    const struct notes *notes)
{
    if (!live_process_lives(process) || !is_listening_jvm(process->pid))
        return false;
    if (!has_map(process))
        remove_map_later(runtimes, process);
    char *command[] = {"jcmd", arena_printf(&runtimes->arena, "%d", process->pid),
                       "Compiler.perfmap", NULL};
    run_quietly(command);
    if (has_map(process))
        return true;
    note(notes,
         "warning: the JVM %d did not name its functions: 'jcmd %d Compiler.perfmap' failed. "
         "That takes a JDK's jcmd on the PATH, and Java 17 or later.",
         process->pid, process->pid);
    return false;
}

void runtimes_meet(struct runtimes *runtimes, struct process_table *held, pid_t pid,
                   const struct notes *notes)
{
    struct live_process process = process_table_get(held, pid);
    const struct runtime *runtime = runtime_named(process.program);
    if (ask_jvm(runtimes, &process, notes))
        note(notes, "asked the JVM %d to name its functions; whole stacks need it started with %s",
             pid, known[JAVA].flag);
    else if (runtime && runtime != &known[JAVA] && process.dump < 0 && !has_map(&process))
        note(notes, "%s does not name its functions in process %d: start it with %s", runtime->name,
             pid, runtime->flag);
}

void runtimes_ask_again(struct runtimes *runtimes, struct process_table *held,
                        const struct notes *notes)
{
    pid_vec pids = {0};
    process_table_list(held, &pids);
    vec_for_each (pid, &pids) {
        struct live_process process = process_table_get(held, *pid);
        ask_jvm(runtimes, &process, notes);
    }
    vec_free(&pids);
}

static bool is_new(const struct runtimes *runtimes, const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_mtime >= runtimes->set_up_at - 1;
}

/* Wherever V8 writes a map, it also logs the changes to its heap. A log with more is the user's. */
static bool is_idle_log(const char *path)
{
    char *log = host_read(&here, "%s", path);
    bool is_idle = log && !strstr(log, "\nprofiler,") && !strstr(log, "\ncode-creation,");
    free(log);
    return is_idle;
}

static void remove_logs(struct runtimes *runtimes, const struct live_process *process)
{
    const char *folder = *process->folder ? process->folder : ".";
    const char *pattern =
        arena_printf(&runtimes->arena, "isolate-0x*-%d-v8.log", process->inner_pid);
    struct listing listing = {0};
    host_list(&here, &listing, "%s", folder);
    vec_for_each (name, &listing.names) {
        char *path = xasprintf("%s/%s", folder, *name);
        if (matches(pattern, *name) && is_new(runtimes, path) && is_idle_log(path))
            unlink(path);
        free(path);
    }
    listing_free(&listing);
}

static void find_caused_files(struct runtimes *runtimes, const struct live_process *process)
{
    if (*process->program && runtime_named(process->program) != runtimes->set_up)
        return;
    char *map = live_process_map_path(process);
    if (is_new(runtimes, map))
        remove_map_later(runtimes, process);
    free(map);
    if (runtimes->set_up == &known[NODE])
        remove_logs(runtimes, process);
}

void runtimes_clean_up(struct runtimes *runtimes, struct process_table *held, bool keeps_maps)
{
    pid_vec pids = {0};
    if (runtimes->set_up)
        process_table_list(held, &pids);
    vec_for_each (pid, &pids) {
        struct live_process process = process_table_get(held, *pid);
        find_caused_files(runtimes, &process);
    }
    vec_for_each (file, &runtimes->files)
        if (!keeps_maps)
            unlink(*file);
    vec_free(&pids);
    vec_free(&runtimes->files);
    arena_free(&runtimes->arena);
}
