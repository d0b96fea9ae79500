#include "disassembly/objdump.h"

#include "base/io.h"
#include "base/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *architecture_name(uint16_t machine)
{
    switch (machine) {
    case EM_X86_64:
        return "i386:x86-64";
    case EM_386:
        return "i386";
    case EM_AARCH64:
        return "aarch64";
    default:
        return NULL;
    }
}

/* It gets bare bytes, so that code without a file works too, and no untrusted ELF reaches it. */
static bool run(const struct machine_code *code, int input, int output)
{
    char origin[48];
    snprintf(origin, sizeof origin, "--adjust-vma=%#" PRIx64, code->address);
    bool is_intel = code->intel_syntax && code->machine != EM_AARCH64;
    const char *words[] = {"objdump",
                           "-Dz",
                           "-bbinary",
                           "-m",
                           architecture_name(code->machine),
                           origin,
                           "--no-show-raw-insn",
                           "/dev/stdin",
                           is_intel ? "-Mintel" : NULL,
                           NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status = -1;
    if (posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* "  11a4:\tjne    0x1190", perhaps with a comment behind. */
static void parse_line(char *line, instruction_vec *instructions, struct arena *arena)
{
    char *text;
    uint64_t address = strtoull(line, &text, 16);
    if (text == line || !starts_with(text, ":\t"))
        return;
    text += strlen(":\t");
    char *comment = strstr(text, " # ") ?: strstr(text, "//");
    if (comment)
        *comment = '\0';
    size_t length = strcspn(text, " \t");
    vec_push(instructions, (struct instruction){address, arena_strndup(arena, text, length),
                                                arena_strdup(arena, trim(text + length))});
}

bool objdump_disassemble(const struct machine_code *code, instruction_vec *instructions,
                         struct arena *arena)
{
    int input = memfd_create("code", MFD_CLOEXEC);
    int output = memfd_create("listing", MFD_CLOEXEC);
    byte_vec listing = {0};
    if (architecture_name(code->machine) && input >= 0 && output >= 0 &&
        write_all(input, code->bytes.data, code->bytes.size) && run(code, input, output) &&
        lseek(output, 0, SEEK_SET) == 0 && read_to_end(output, &listing))
        for (char *rest = (char *)listing.items, *line; (line = next_item(&rest, "\n"));)
            parse_line(line, instructions, arena);
    vec_free(&listing);
    close_fd(&input);
    close_fd(&output);
    return instructions->count;
}
