#include "sources/heap/responders.h"

#include "host/namespaces.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

static void wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static void move_to(struct responder *responder, uint32_t cpu)
{
    cpu_set_t only;
    if (cpu >= CPU_SETSIZE || cpu == responder->cpu)
        return;
    responder->cpu = cpu;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

static void answer(struct responder *responder, uint32_t number)
{
    const struct responders *all = responder->all;
    struct heap_question *question = responder->question;
    struct sample sample = {.pid = question->pid,
                            .tid = question->tid,
                            .time = question->time - time_namespace_offset(0, all->clock)};
    uint32_t cpu = question->cpu;
    /* The program must not get uncork to read a thread of any other. */
    if (syscall(SYS_tgkill, sample.pid, sample.tid, 0) == 0)
        all->reader.read(all->reader.context, &sample);
    question->answered = number;
    if (question->is_asleep)
        wake(&question->answered);
    move_to(responder, cpu);
}

static void *run(void *context)
{
    struct responder *responder = context;
    struct heap_question *question = responder->question;
    pthread_setname_np(pthread_self(), "uncork-heap");
    for (uint32_t last = 0; !responder->all->must_stop;) {
        uint32_t number = question->asked;
        if (number == last)
            syscall(SYS_futex, &question->asked, FUTEX_WAIT, last, &(struct timespec){.tv_sec = 1},
                    NULL, 0);
        else if (!responder->all->must_stop)
            answer(responder, last = number);
    }
    return NULL;
}

static bool start(struct responders *responders, const struct heap_channel *channel)
{
    responders->clock = channel->clock;
    for (; responders->count < HEAP_RING_COUNT; responders->count++) {
        struct responder *responder = &responders->each[responders->count];
        *responder =
            (struct responder){.all = responders,
                               .cpu = UINT32_MAX,
                               .question = &channel->shared->rings[responders->count].question};
        if (pthread_create(&responder->thread, NULL, run, responder))
            return false;
    }
    return true;
}

void responders_meet(struct responders *responders, const struct heap_channel *channel, pid_t pid)
{
    const struct frame_reader *reader = &responders->reader;
    _Atomic int32_t *mark = heap_interpreter_mark(channel->shared, pid);
    if (*mark != pid && reader->has_interpreter && !responders->must_stop &&
        reader->has_interpreter(reader->context, pid) && start(responders, channel))
        *mark = pid;
}

void responders_stop(struct responders *responders)
{
    responders->must_stop = true;
    for (size_t i = 0; i < responders->count; i++) {
        responders->each[i].question->asked++;
        wake(&responders->each[i].question->asked);
    }
    while (responders->count)
        pthread_join(responders->each[--responders->count].thread, NULL);
}
