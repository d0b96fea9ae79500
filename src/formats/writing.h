/* What the formats of formats.h share. */
#pragma once

#include "formats/formats.h"
#include "formats/json.h"

/* The caller frees it. */
byte_vec gzipped(const byte_vec *plain);

/* The command that was profiled, or else the name of the input. The caller frees it. */
char *history_title(const struct history *history);
/* The recorder's, or what follows its "--"; may be empty. The caller frees it. */
char *source_command_line(const struct source *source, bool only_workload);
const char *source_host(const struct source *source, const struct export_options *options);
/* The ids of a track, made distinct from those on other machines. */
int64_t track_unique_id(const struct track *track, int32_t id);
/* "sleeping", "preempted" or "running". */
const char *moment_state(const struct moment *moment);
/* About how many nanoseconds, up to its time, a sample stands for. */
uint64_t moment_length(const struct history *history, const struct moment *moment);
/* "worker 1234", with its input if there are several. The caller frees it. */
char *track_title(const struct history *history, const struct track *track);
