/* Recordings and folded text, through whole commands. The first byte chooses the command. */
#include "base/io.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/stat_settings.h"
#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_SIZE MIB
/* The machine's own table would take a thousand times as long as the rest. */
#define KALLSYMS " --kallsyms kallsyms"

static const struct view {
    const struct command *command;
    const char *arguments;
} views[] = {
    {&export_command, "--format folded" KALLSYMS},
    {&script_command, "--header --show-task-events --show-mmap-events --show-switch-events "
                      "--show-namespace-events --show-cgroup-events --show-lost-events "
                      "--show-bpf-events --show-text-poke-events" KALLSYMS},
    {&report_command, "--stdio" KALLSYMS},
    {&report_command, "-D" KALLSYMS},
    {&export_command, "--format jsonl" KALLSYMS},
    {&export_command, "--format svg" KALLSYMS},
    {&export_command, "--format pprof" KALLSYMS},
    {&export_command, "--format firefox" KALLSYMS},
    {&export_command, "--format speedscope" KALLSYMS},
    {&export_command, "--format trace" KALLSYMS},
    {&export_command, "--format csv --weight time" KALLSYMS},
    {&export_command, "--format html" KALLSYMS},
    {&report_command, "--stdio --group -n -s pid,cpu,region,srcline -g fractal,callee" KALLSYMS},
    {&report_command, "--quality" KALLSYMS},
    {&report_command, "--waits" KALLSYMS},
    {&export_command, "--format folded --weight blame" KALLSYMS},
    {&report_command, "--stats" KALLSYMS},
    {&report_command, "--stdio --time 10%-90% -g folded" KALLSYMS},
    {&script_command, "-G --deltatime -F +srcline,+symoff,+misc" KALLSYMS},
    {&script_command, "-F +addr,+data_src,+weight,+iregs,+uregs,+brstack" KALLSYMS},
    {&export_command, "--format folded -i other.data" KALLSYMS},
    {&evlist_command, "-v"},
    {&buildid_list_command, ""},
    {&stat_report_command, ""},
    {&report_command, "-H -T -s cmdline,cgroup,sym -p . -U -w 3,4" KALLSYMS},
    {&report_command, "--latency -F parallelism,latency,overhead_sys,sym" KALLSYMS},
    {&report_command, "--tasks" KALLSYMS},
};

static void require_harmless_text(int fd)
{
    byte_vec text = {0};
    require(lseek(fd, 0, SEEK_SET) == 0 && read_to_end(fd, &text));
    vec_for_each (byte, &text)
        require((*byte >= ' ' && *byte != 0x7f) || *byte == '\n' || *byte == '\t' ||
                (*byte == '\r' && byte[1] == '\n'));
    vec_free(&text);
}

/* Takes over `input`. */
static void run(uint8_t choice, int input)
{
    const struct view *view = &views[choice % COUNT_OF(views)];
    char *line = xasprintf("%s -i -", view->arguments);
    char *words[32] = {0};
    char *rest = line;
    for (size_t i = 0; (words[i] = next_item(&rest, " ")); i++) {
    }
    int results = fuzz_file_holding((struct bytes){0});
    require(dup2(input, STDIN_FILENO) >= 0 && dup2(results, STDOUT_FILENO) >= 0);
    close(input);

    struct invocation invocation = {.command = view->command, .arguments = words};
    int status = view->command->run(&invocation);
    require(status == STATUS_OK || status == STATUS_FAILURE);
    if (!strstr(view->arguments, "pprof"))
        require_harmless_text(results);
    close(results);
    free(line);
}

/* The sanitizer does not watch the end of a mapping, so the input comes from the heap instead. */
static struct bytes current;
static ino_t current_inode;

void *__real_mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset);
void *__wrap_mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset);
int __real_munmap(void *address, size_t size);
int __wrap_munmap(void *address, size_t size);

void *__wrap_mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
    struct stat status;
    if (current.data && size == current.size && fstat(fd, &status) == 0 &&
        status.st_ino == current_inode)
        return (void *)current.data;
    return __real_mmap64(address, size, access, flags, fd, offset);
}

int __wrap_munmap(void *address, size_t size)
{
    return address == current.data ? 0 : __real_munmap(address, size);
}

void fuzz_file(struct cursor input)
{
    uint8_t choice = cursor_u8(&input);
    current = (struct bytes){xmemdup(input.next, input.left), input.left};
    int fd = fuzz_file_holding(current);
    struct stat status;
    require(fstat(fd, &status) == 0);
    current_inode = status.st_ino;
    run(choice, fd);
    free((void *)current.data);
    current = (struct bytes){0};
}

void fuzz_pipe(struct cursor input)
{
    uint8_t choice = cursor_u8(&input);
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0);
    int room = fcntl(ends[1], F_SETPIPE_SZ, (int)MIN(input.left, PIPE_SIZE));
    require(room > 0 && write_all(ends[1], input.next, MIN(input.left, (size_t)room)));
    close(ends[1]);
    run(choice, ends[0]);
}
