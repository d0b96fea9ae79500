#include "formats/page_processes.h"

#include "base/clock.h"
#include "tasks/brief_command.h"

void put_page_processes(struct json *json, const struct history *history)
{
    json_bool(json, "weighsLatency", session_weighs_latency(history->session));
    json_array(json, "commands");
    vec_for_each (node, &history->processes.nodes) {
        const struct history_input *input = &history->inputs.items[node->input];
        if (!input->has_times || node->end < input->first || node->begin > input->last)
            continue;
        char *label = brief_command(node->process->last);
        json_object(json, NULL);
        json_string(json, "label", label);
        json_string(json, "line", node->process->last->line ?: "");
        json_signed(json, "pid", node->process->pid);
        json_unsigned(json, "input", node->input);
        json_unsigned(json, "depth", node->depth);
        json_signed(json, "start", (int64_t)(node->begin - input->first) / (int64_t)NS_PER_US);
        json_unsigned(json, "wall", (node->end - node->begin) / NS_PER_US);
        json_unsigned(json, "cpu", node->cpu_ns / NS_PER_US);
        json_end(json);
        free(label);
    }
    json_end(json);
}
