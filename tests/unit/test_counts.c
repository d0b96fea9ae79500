/* What needs hardware counters to happen for real: multiplexing, and the ratios between them. */
#include "base/clock.h"
#include "events/parse.h"
#include "report/stat/stat.h"
#include "unit.h"

static const struct host bare_machine = {.root = "/nonexistent"};

/* Prints one count for each of the events, over two seconds, and compares. */
static void assert_prints(const char *names, const struct count *values,
                          struct table_options options, enum stat_format format,
                          const char *expected)
{
    struct event_list events = {0};
    struct error error;
    assert_true(events_parse(&events, names, &bare_machine, &error));
    struct counts counts = {.measured_ns = 2 * NS_PER_S};
    for (const struct count *count = values; count->enabled; count++)
        vec_push(&counts.all, *count);

    struct count_table table = {options, &events};
    count_table_add(&table, &counts);
    struct output out = output_to_memory();
    struct stat_printer printer = {&out, format, ",", .title = ""};
    stat_print_totals(&printer, &table, NULL);
    if (!strstr(output_text(&out), expected))
        assert_string_equal(output_text(&out), expected);

    vec_free(&out.buffer);
    count_table_free(&table);
    vec_free(&counts.all);
    event_list_free(&events);
}

static void multiplexed_counts_are_scaled_one_by_one_and_marked(void **state)
{
    const struct count counts[] = {
        {0, .cpu = 0, .value = 100, .enabled = 1000, .running = 250},
        {0, .cpu = 1, .value = 30, .enabled = 1000, .running = 1000},
        {1, .cpu = 0, .value = 0, .enabled = 1000, .running = 0},
        {0},
    };
    assert_prints("r1,r2", counts, (struct table_options){0}, STAT_CSV,
                  "430,,r1,1250,62.50,,\n<not counted>,,r2,0,0.00,,\n");
    assert_prints("r1,r2", counts, (struct table_options){.unscaled = true}, STAT_CSV,
                  "130,,r1,1250,62.50,,\n");
    assert_prints("r1,r2", counts, (struct table_options){0}, STAT_TEXT, "  (62.50%)\n");
}

#define WHOLE(event, count)                                 \
    {                                                       \
        event, .value = (count), .enabled = 1, .running = 1 \
    }

static void ratios_come_from_comparable_events(void **state)
{
    const char *names = "task-clock,cycles,instructions,instructions:k,branches,branch-misses,"
                        "LLC-loads,LLC-load-misses";
    const struct count counts[] = {
        WHOLE(0, NS_PER_S), WHOLE(1, 3000000000), WHOLE(2, 4500000000),
        WHOLE(3, 2000000),  WHOLE(4, 800),        WHOLE(5, 20),
        WHOLE(6, 5000),     WHOLE(7, 1000),       {0},
    };
    assert_prints(names, counts, (struct table_options){0}, STAT_CSV,
                  "1000.00,msec,task-clock,1,100.00,0.500,CPUs utilized\n"
                  "3000000000,,cycles,1,100.00,3.000,GHz\n"
                  "4500000000,,instructions,1,100.00,1.50,insn per cycle\n"
                  "2000000,,instructions:k,1,100.00,2.000,M/sec\n"
                  "800,,branches,1,100.00,800.000,/sec\n"
                  "20,,branch-misses,1,100.00,2.50,of all branches\n"
                  "5000,,LLC-loads,1,100.00,5.000,K/sec\n"
                  "1000,,LLC-load-misses,1,100.00,20.00,of all LL-cache accesses\n");
    assert_prints(names, counts, (struct table_options){0}, STAT_TEXT, "#    1.50  insn per cycle");
    assert_prints(names, counts, (struct table_options){0}, STAT_TEXT,
                  "#    2.50% of all branches");
}

UNIT_TESTS(cmocka_unit_test(multiplexed_counts_are_scaled_one_by_one_and_marked),
           cmocka_unit_test(ratios_come_from_comparable_events))
