/* <uncork/region.h> reads counters from pages that the test writes, as the kernel would. On x86-64
 * rdpmc faults without a real event, and the handler plays the processor. */
#include "unit.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <uncork/region.h>

#define SAME_PLACE(ours, theirs)                                      \
    _Static_assert(offsetof(struct uncork_event_page_, ours) ==       \
                       offsetof(struct perf_event_mmap_page, theirs), \
                   #ours)
SAME_PLACE(lock, lock);
SAME_PLACE(capabilities, capabilities);
SAME_PLACE(width, pmc_width);
SAME_PLACE(time_offset, time_offset);
SAME_PLACE(time_mask, time_mask);

#ifdef __x86_64__

#define FIXED_COUNTER BIT(30)
#define TOP_DOWN_METRICS BIT(29)

static struct perf_event_mmap_page page;
static volatile uint64_t counter, asked_for, reads, moves_left;

static void play_rdpmc(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    asked_for = (uint32_t)registers[REG_RCX];
    registers[REG_RAX] = (uint32_t)counter;
    registers[REG_RDX] = (greg_t)(counter >> 32);
    registers[REG_RIP] += 2;
    reads++;
    if (moves_left) {
        moves_left--;
        page.lock += 2;
        page.index++;
        page.offset += 1000;
    }
}

static void start(uint64_t number, int64_t offset, uint64_t value)
{
    page = (struct perf_event_mmap_page){
        .index = (uint32_t)number + 1, .offset = offset, .pmc_width = 48};
    page.cap_user_rdpmc = page.cap_user_time = 1;
    counter = value;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = play_rdpmc, .sa_flags = SA_SIGINFO},
              NULL);
    reads = moves_left = 0;
    uncork_register_(0);
    if (!reads) {
        print_message("needs another PMU: this one lets every program use rdpmc\n");
        skip();
    }
    reads = 0;
}

static bool take(uint64_t *value, uint64_t *times)
{
    return uncork_read_page_((struct uncork_event_page_ *)&page, value, times);
}

static void a_count_is_the_offset_and_the_signed_register(void **state)
{
    uint64_t value = 0;
    start(FIXED_COUNTER + 1, INT64_C(1) << 40, BIT(48) - 5);
    assert_true(take(&value, NULL));
    assert_int_equal(value, BIT(40) - 5);
    assert_int_equal(asked_for, FIXED_COUNTER + 1);
    counter = 7;
    assert_true(take(&value, NULL));
    assert_int_equal(value, BIT(40) + 7);
}

static void a_page_that_changes_is_read_again(void **state)
{
    uint64_t value = 0;
    start(0, 0, 1);
    moves_left = 2;
    assert_true(take(&value, NULL));
    assert_int_equal(value, 2001);
    assert_int_equal(asked_for, 2);
}

static void times_run_on_with_the_clock(void **state)
{
    uint64_t value, times[2] = {0};
    start(0, 0, 0);
    page.time_enabled = 5000;
    page.time_running = 2000;
    page.time_mult = 3 << 20;
    page.time_shift = 22;
    uint64_t before = uncork_ticks_() * 3 / 4;
    page.time_offset = -before;
    assert_true(take(&value, times));
    assert_in_range(times[0], 5001, 5000 + uncork_ticks_() * 3 / 4 - before);
    assert_int_equal(times[0] - times[1], 3000);
}

static void no_register_is_touched_without_leave(void **state)
{
    uint64_t value;
    start(TOP_DOWN_METRICS, 0, 0);
    assert_false(take(&value, NULL));
    page.index = 0;
    assert_false(take(&value, NULL));
    page.index = 1;
    page.cap_user_time = 0;
    assert_false(take(&value, NULL));
    page.cap_user_time = 1;
    page.cap_user_rdpmc = 0;
    assert_false(take(&value, NULL));
    assert_int_equal(reads, 0);
}

#else

#define ONLY_ON_X86(test)          \
    static void test(void **state) \
    {                              \
        skip();                    \
    }
ONLY_ON_X86(a_count_is_the_offset_and_the_signed_register)
ONLY_ON_X86(a_page_that_changes_is_read_again)
ONLY_ON_X86(times_run_on_with_the_clock)
ONLY_ON_X86(no_register_is_touched_without_leave)

#endif

UNIT_TESTS(cmocka_unit_test(a_count_is_the_offset_and_the_signed_register),
           cmocka_unit_test(a_page_that_changes_is_read_again),
           cmocka_unit_test(times_run_on_with_the_clock),
           cmocka_unit_test(no_register_is_touched_without_leave))
