#include "report/script/data_source.h"

#include <linux/perf_event.h>

/* PERF_MEM_HOPS_SHIFT, which the headers of Linux 5.15 lack. */
#define HOPS_SHIFT 43

/* Prints the name of each set bit that has one, and returns how many it printed. */
static int put_bits(struct output *out, uint64_t bits, const char *const *names, size_t count,
                    const char *between)
{
    int printed = 0;
    for (size_t i = 0; i < count; i++)
        if (bits & BIT(i) && names[i])
            put_format(out, "%s%s", printed++ ? between : "", names[i]);
    return printed;
}

static void put_level(struct output *out, uint64_t source)
{
    static const char *const by_number[16] = {[1] = "L1",
                                              "L2",
                                              "L3",
                                              "L4",
                                              "L2 MHB",
                                              "Memory-side Cache",
                                              [8] = "Uncached",
                                              "CXL",
                                              "I/O",
                                              "Any cache",
                                              "LFB/MAB",
                                              "RAM",
                                              "PMEM"};
    static const char *const by_bit[] = {[3] = "L1",
                                         "LFB/MAB",
                                         "L2",
                                         "L3",
                                         "Local RAM",
                                         "Remote RAM (1 hop)",
                                         "Remote RAM (2 hops)",
                                         "Remote Cache (1 hop)",
                                         "Remote Cache (2 hops)",
                                         "I/O",
                                         "Uncached"};
    static const char *const hops[8] = {
        "", "core, same node ", "node, same socket ", "socket, same board ", "board ", "", "", ""};
    uint64_t bits = source >> PERF_MEM_LVL_SHIFT;
    const char *outcome = bits & PERF_MEM_LVL_HIT    ? "hit"
                          : bits & PERF_MEM_LVL_MISS ? "miss"
                                                     : "N/A";
    const char *level = by_number[source >> PERF_MEM_LVLNUM_SHIFT & 15];
    if (level)
        put_format(out, "%s%s%s %s", source >> PERF_MEM_REMOTE_SHIFT & 1 ? "Remote " : "",
                   hops[source >> HOPS_SHIFT & 7], level, outcome);
    else if (put_bits(out, bits, by_bit, COUNT_OF(by_bit), " or "))
        put_format(out, " %s", outcome);
    else
        put_text(out, "N/A");
}

void put_data_source(struct output *out, uint64_t source)
{
    static const char *const operations[] = {NULL, "LOAD", "STORE", "PFETCH", "EXEC"};
    static const char *const snoops[] = {NULL, "None", "Hit", "Miss", "HitM", "Fwd", "Peer"};
    static const char *const buffers[] = {[3] = "L1", "L2", "Walker", "Fault"};
    static const char *const blocks[] = {NULL, " Data", " Addr"};

    put_text(out, "|OP ");
    if (!put_bits(out, source, operations, COUNT_OF(operations), "|"))
        put_text(out, "N/A");
    put_text(out, "|LVL ");
    put_level(out, source);

    put_text(out, "|SNP ");
    uint64_t snoop = (source >> PERF_MEM_SNOOP_SHIFT & 31) | (source >> PERF_MEM_SNOOPX_SHIFT & 3)
                                                                 << 5;
    if (!put_bits(out, snoop, snoops, COUNT_OF(snoops), " or "))
        put_text(out, "N/A");

    put_text(out, "|TLB ");
    uint64_t buffer = source >> PERF_MEM_TLB_SHIFT;
    if (!put_bits(out, buffer, buffers, COUNT_OF(buffers), " or "))
        put_text(out, "N/A");
    put_text(out, buffer & PERF_MEM_TLB_HIT ? " hit" : "");
    put_text(out, buffer & PERF_MEM_TLB_MISS ? " miss" : "");

    uint64_t lock = source >> PERF_MEM_LOCK_SHIFT;
    put_format(out, "|LCK %s|BLK ",
               lock & PERF_MEM_LOCK_NA       ? "N/A"
               : lock & PERF_MEM_LOCK_LOCKED ? "Yes"
                                             : "No");
    if (!put_bits(out, source >> PERF_MEM_BLK_SHIFT, blocks, COUNT_OF(blocks), ""))
        put_text(out, " N/A");
}
