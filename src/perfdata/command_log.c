#include "perfdata/command_log.h"

#include "perfdata/extension.h"

void command_log_pack(byte_vec *out, const struct logged_command *command)
{
    byte_vec message = {0};
    pack_varint(&message, (uint32_t)command->pid);
    pack_varint(&message, (uint32_t)command->parent);
    pack_varint(&message, command->time);
    pack_text(&message, command->line);
    extension_pack(out, EXTENSION_COMMANDS, packed(&message));
    vec_free(&message);
}

bool command_log_next(struct cursor *message, struct logged_command *command)
{
    if (!message->left || message->failed)
        return false;
    command->pid = (int32_t)cursor_varint(message);
    command->parent = (int32_t)cursor_varint(message);
    command->time = cursor_varint(message);
    command->line = cursor_text(message);
    return !message->failed;
}
