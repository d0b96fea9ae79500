#include "profile/futex_use.h"

#include "base/text.h"

static const struct futex_use lock = {.name = "lock", .acts_as = WAIT_MUTEX};
static const struct futex_use condition = {.name = "condition", .acts_as = WAIT_FUTEX};
static const struct futex_use semaphore = {.name = "semaphore", .acts_as = WAIT_FUTEX};
static const struct futex_use barrier = {.name = "barrier", .acts_as = WAIT_FUTEX};
static const struct futex_use timer = {.name = "timer", .acts_as = WAIT_TIMER};
static const struct futex_use join = {.name = "thread join", .acts_as = WAIT_THREAD};

static const struct {
    const char *part; /* of a name */
    const struct futex_use *use;
} users[] = {
    {"pthread_cond_", &condition},
    {"sem_wait", &semaphore},
    {"sem_timedwait", &semaphore},
    {"sem_clockwait", &semaphore},
    {"pthread_barrier", &barrier},
    /* C++, with Abseil */
    {"condition_variable", &condition},
    {"Mutex::LockSlow", &lock},
    /* Rust, with parking_lot */
    {"Condvar", &condition},
    {"_contended", &lock},
    {"lock_slow", &lock},
    /* Java; Python's join has the same name */
    {"ObjectMonitor::wait", &condition},
    {"complete_monitor_locking", &lock},
    {"InterpreterRuntime::monitorenter", &lock},
    {"Lock.lock", &lock},
    {"java.lang.Thread.sleep", &timer},
    {"Thread.join", &join},
    /* PostgreSQL */
    {"PGSemaphoreLock", &lock},
};

/* Python's lock is a semaphore. These modules build conditions, joins and queues of it. */
static bool takes_python_lock(const struct function *function)
{
    static const char *const builders[] = {"threading.py", "thread.py", "queue.py",
                                           "queues.py",    "pool.py",   "synchronize.py"};
    for (size_t i = 0; i < COUNT_OF(builders); i++)
        if (text_equal(function->binary, builders[i]))
            return false;
    return function->kind == FUNCTION_INTERPRETED && ends_with(function->binary, ".py");
}

const struct futex_use *futex_use_by(const struct function *function, const struct futex_use *inner,
                                     bool calls_libc)
{
    if (inner == &semaphore && calls_libc && takes_python_lock(function))
        return &lock;
    for (size_t i = 0; i < COUNT_OF(users); i++)
        if (strstr(function->name, users[i].part))
            return users[i].use;
    return inner;
}
