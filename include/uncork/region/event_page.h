/* Reads a hardware counter without a system call. A private part of <uncork/region.h>.
 *
 * SPDX-License-Identifier: MIT */
#ifndef UNCORK_REGION_EVENT_PAGE_H
#define UNCORK_REGION_EVENT_PAGE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* The kernel's perf_event_mmap_page, as far as reading a counter needs it. */
struct uncork_event_page_ {
    uint32_t version, compat_version, lock, index;
    uint64_t offset, time_enabled, time_running, capabilities;
    uint16_t width, time_shift;
    uint32_t time_mult;
    uint64_t time_offset, time_zero;
    uint32_t size, reserved;
    uint64_t time_cycles, time_mask;
};

enum { UNCORK_CAN_READ_ = 1 << 2, UNCORK_HAS_TIME_ = 1 << 3, UNCORK_SHORT_TIME_ = 1 << 5 };

#if defined(__x86_64__)

/* Above these lie Intel's top-down metrics, which only the kernel can turn into counts. */
#define UNCORK_HAS_REGISTER_(number) (((number) & ~0x40000000U) < 64)

static inline uint64_t uncork_register_(uint32_t number)
{
    uint32_t low, high;
    __asm__ __volatile__("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(number) : "memory");
    return (uint64_t)high << 32 | low;
}

static inline uint64_t uncork_ticks_(void)
{
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__) && defined(__AARCH64EL__)

#define UNCORK_HAS_REGISTER_(number) ((number) < 32)

/* Each counter has an instruction of its own. The last one counts cycles. */
static inline uint64_t uncork_register_(uint32_t number)
{
    uint64_t value;
    __asm__ __volatile__("isb\n"
                         ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,"
                         "16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
                         "cmp %w1, \\n; b.ne 1f; mrs %0, pmevcntr\\n\\()_el0; b 2f; 1:\n"
                         ".endr\n"
                         "mrs %0, pmccntr_el0; 2:"
                         : "=r"(value)
                         : "r"(number)
                         : "cc", "memory");
    return value;
}

static inline uint64_t uncork_ticks_(void)
{
    uint64_t ticks;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
}

#endif

#ifdef UNCORK_HAS_REGISTER_

static inline uint64_t uncork_page_age_(const volatile struct uncork_event_page_ *page)
{
    uint64_t ticks = uncork_ticks_();
    if (page->capabilities & UNCORK_SHORT_TIME_)
        ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
    uint64_t rest = ticks & ((UINT64_C(1) << page->time_shift) - 1);
    return page->time_offset + (ticks >> page->time_shift) * page->time_mult +
           (rest * page->time_mult >> page->time_shift);
}

/* Fails while the event waits for its turn on a counter. `times`, unless NULL, gets how long it
 * has been enabled and running. The kernel changes the lock whenever it changes the page. */
static inline int uncork_read_page_(const volatile struct uncork_event_page_ *page, uint64_t *value,
                                    uint64_t *times)
{
    uint32_t lock;
    do {
        lock = page->lock;
        uint32_t number = page->index - 1;
        if (~page->capabilities & (UNCORK_CAN_READ_ | UNCORK_HAS_TIME_) ||
            !UNCORK_HAS_REGISTER_(number))
            return 0;
        int unused = 64 - page->width;
        *value = page->offset + (uint64_t)((int64_t)(uncork_register_(number) << unused) >> unused);
        if (times) {
            uint64_t age = uncork_page_age_(page);
            times[0] = page->time_enabled + age;
            times[1] = page->time_running + age;
        }
    } while (page->lock != lock);
    return 1;
}

/* Must precede the event's first read(), after which a new page would get a wrong offset. */
static inline struct uncork_event_page_ *uncork_map_page_(int fd)
{
    void *memory = mmap(NULL, getauxval(AT_PAGESZ), PROT_READ, MAP_SHARED, fd, 0);
    struct uncork_event_page_ *page = (struct uncork_event_page_ *)memory;
    if (memory == MAP_FAILED)
        return NULL;
    if (!(~page->capabilities & (UNCORK_CAN_READ_ | UNCORK_HAS_TIME_)))
        return page;
    munmap(memory, sizeof *page);
    return NULL;
}

#else
#define uncork_read_page_(page, value, times) 0
#define uncork_map_page_(fd) NULL
#endif

#endif
