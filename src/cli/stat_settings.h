/* stat's options, and what follows from them alone. */
#pragma once

#include "cli/measure_options.h"
#include "perfdata/reader.h"
#include "report/stat/stat.h"
#include "stat/runs.h"

enum big_numbers { BIG_NUMBERS_BY_LOCALE, BIG_NUMBERS_ON, BIG_NUMBERS_OFF };

struct stat_settings {
    struct event_options events;
    struct target_options target;
    struct control_options control;
    struct table_options table;
    enum target_kind kind;

    bool per_region;
    text_vec region_functions;

    int detail;
    bool no_events, topdown;

    struct run_schedule schedule;
    bool summary, no_csv_summary;

    const char *separator;
    bool json, metrics_only, lists_runs, clears_screen;
    enum big_numbers big_numbers;
    const char *output;
    bool append;
    int log_fd;
    bool quiet;

    const char *recording;       /* the file of `stat record`, or NULL */
    struct reader_options input; /* of `stat report` */
};

extern const struct option_group stat_option_groups[], stat_record_option_groups[],
    stat_report_option_groups[];

struct stat_settings stat_default_settings(void);
/* Refuses options that contradict each other, and completes those that imply others. */
bool stat_settings_check(struct stat_settings *settings, bool has_command, struct error *error);
/* The same, for only the options about printing. */
bool stat_check_format(struct stat_settings *settings, struct error *error);
bool stat_choose_events(const struct stat_settings *settings, const struct host *host,
                        struct event_list *events, struct error *error);

/* Opens where the results go, and sets up a printer for it, all but its title. */
bool stat_open_printer(const struct stat_settings *settings, struct output *out,
                       struct stat_printer *printer, struct error *error);

extern const struct command stat_report_command;
