#include "runtimes/perf_maps.h"

#include "base/io.h"
#include "base/text.h"
#include "runtimes/jvm_attach.h"
#include "runtimes/tool.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

void runtimes_set_up(struct runtimes *runtimes, struct workload_options *workload,
                     const struct notes *notes)
{
    launch_plan(&runtimes->launch, workload->command, notes);
    workload->before_exec = launch_exec;
    workload->context = &runtimes->launch;
}

static bool has_map(const struct live_process *process)
{
    int fd = live_process_open_map(process);
    bool is_there = fd >= 0;
    close_fd(&fd);
    return is_there;
}

static void remove_map_later(struct runtimes *runtimes, struct process_table *held,
                             const struct live_process *process)
{
    /* In a container, the path goes through a descriptor that must outlast the process. */
    process_table_keep_root(held, process->pid);
    char *path = live_process_map_path(process);
    vec_push(&runtimes->files, arena_strdup(&runtimes->arena, path));
    free(path);
}

static void ask_jvm(struct runtimes *runtimes, struct process_table *held,
                    const struct live_process *process, const struct notes *notes)
{
    if (!has_map(process))
        remove_map_later(runtimes, held, process);
    free(tool_run((char *[]){"jcmd", arena_printf(&runtimes->arena, "%d", process->pid),
                             "Compiler.perfmap", NULL}));
    if (!has_map(process))
        note(notes,
             "warning: the JVM %d did not name its functions: 'jcmd %d Compiler.perfmap' failed. "
             "That takes a JDK's jcmd on the PATH, and Java 17 or later.",
             process->pid, process->pid);
}

static void meet_jvm(struct runtimes *runtimes, struct process_table *held,
                     const struct live_process *process, bool answers, const struct notes *notes)
{
    if (answers)
        ask_jvm(runtimes, held, process, notes);
    if (answers && has_map(process))
        note(notes,
             NOTICE_PREFIX NOTICE_PREFIX
             "asked the JVM %d to name its functions; whole stacks need it started with "
             "-XX:+PreserveFramePointer",
             process->pid);
    else if (!answers && !has_map(process))
        note(notes,
             "warning: the JVM %d was not asked to name its functions, since it might print "
             "thread dumps instead. If it is Java 17 or later and allows attaching, run "
             "'jcmd %d Compiler.perfmap' first.",
             process->pid, process->pid);
}

void runtimes_meet(struct runtimes *runtimes, struct process_table *held, pid_t pid,
                   const struct notes *notes)
{
    struct live_process process = process_table_get(held, pid);
    enum jvm_attach jvm = jvm_attach_check(&process);
    if (jvm != NOT_A_JVM)
        meet_jvm(runtimes, held, &process, jvm == JVM_ANSWERS, notes);
}

void runtimes_ask_again(struct runtimes *runtimes, struct process_table *held,
                        const struct notes *notes)
{
    pid_vec pids = {0};
    process_table_list(held, &pids);
    vec_for_each (pid, &pids) {
        struct live_process process = process_table_get(held, *pid);
        if (live_process_lives(&process) && jvm_attach_check(&process) == JVM_ANSWERS)
            ask_jvm(runtimes, held, &process, notes);
    }
    vec_free(&pids);
}

void runtimes_clean_up(struct runtimes *runtimes, pid_t command, bool keeps_maps)
{
    const char *map = arena_printf(&runtimes->arena, "/tmp/perf-%d.map", command);
    struct stat status;
    if (runtimes->launch.words.count && lstat(map, &status) == 0 && status.st_uid == geteuid())
        vec_push(&runtimes->files, map);
    vec_for_each (file, &runtimes->files)
        if (!keeps_maps)
            unlink(*file);
    launch_free(&runtimes->launch);
    vec_free(&runtimes->files);
    arena_free(&runtimes->arena);
}
