/* What the formats of formats.h share. */
#pragma once

#include "formats/formats.h"
#include "formats/json.h"

/* The caller frees it. */
byte_vec gzipped(const byte_vec *plain);

/* The command that was profiled, or else the name of the input. The caller frees it. */
char *history_title(const struct history *history);
/* The recorder's, or what follows its "--"; may be empty. The caller frees it. */
char *input_command_line(const struct history_input *input, bool only_workload);
const char *input_host(const struct history_input *input, const struct export_options *options);
/* The ids of a track, made distinct from those on other machines. */
int64_t track_unique_id(const struct track *track, int32_t id);
/* About how many nanoseconds, up to its time, a sample stands for. */
uint64_t sample_length(const struct history *history, const struct history_sample *sample);
/* "worker 1234", with its input if there are several. The caller frees it. */
char *track_title(const struct history *history, const struct track *track);
