/* Names the parts of a program that matter, for `uncork stat --per-region` and `uncork record`.
 *
 *     uncork_region_begin("parse");        uncork::region scope("parse");  // C++
 *     ...
 *     uncork_region_end("parse");
 *
 * There is nothing to link. Outside uncork a call is one load and one branch, and UNCORK_DISABLE
 * compiles it away. Regions belong to a thread and nest; a new thread or process starts in none.
 * The calls leave errno alone, and are not for signal handlers.
 *
 * uncork_pause() and uncork_resume() switch all of uncork's events. uncork_snapshot() is the
 * control command `snapshot`. These three wait until uncork has acted, but for a quarter of a
 * second at most.
 *
 * SPDX-License-Identifier: MIT */
#ifndef UNCORK_REGION_H
#define UNCORK_REGION_H

#include "region/channel.h"

/* Some processors number the client's constants differently. */
#if defined(UNCORK_DISABLE) || !defined(__linux__) || !defined(__GNUC__) || defined(__mips__) || \
    defined(__sparc__) || defined(__alpha__) || defined(__hppa__)

#define UNCORK_MARK_(kind, name) ((void)(name))

#else

#include "region/client.h"

#define UNCORK_MARK_(kind, name)                                                \
    (__builtin_expect(__atomic_load_n(&uncork_is_off_v1_, __ATOMIC_RELAXED), 1) \
         ? (void)0                                                              \
         : uncork_mark_(kind, name))
#endif

static inline void uncork_region_begin(const char *name)
{
    UNCORK_MARK_(UNCORK_BEGIN, name);
}

static inline void uncork_region_end(const char *name)
{
    UNCORK_MARK_(UNCORK_END, name);
}

static inline void uncork_pause(void)
{
    UNCORK_MARK_(UNCORK_PAUSE, "");
}

static inline void uncork_resume(void)
{
    UNCORK_MARK_(UNCORK_RESUME, "");
}

static inline void uncork_snapshot(void)
{
    UNCORK_MARK_(UNCORK_SNAPSHOT, "");
}

#ifdef __cplusplus
namespace uncork
{
/* A region that lasts as long as its scope. So must the name. */
class region
{
  public:
    explicit region(const char *name) noexcept : name_(name)
    {
        uncork_region_begin(name_);
    }
    ~region()
    {
        uncork_region_end(name_);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

  private:
    const char *name_;
};
} // namespace uncork
#endif

#endif
