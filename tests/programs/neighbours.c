/* Usage: neighbours coroutine|thread plain|userfaultfd
 *
 * Spins on a stack that lies just below memory which it never uses. Prints how many pages of that
 * memory were mapped meanwhile, or how many faults its userfaultfd reported. Nobody serves those.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)256 << 10)
#define PAGES 16
#define UNSUPPORTED 77

static void *spin(void *unused)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 100000; i++)
            continue;
    return NULL;
}

static void spin_in_coroutine(char *stack)
{
    ucontext_t caller;
    ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, (void (*)(void))spin, 0);
    swapcontext(&caller, &coroutine);
}

static void spin_in_thread(char *stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_SIZE);
    pthread_create(&thread, &attributes, spin, NULL);
    pthread_join(thread, NULL);
}

static int watch_faults(const char *start, size_t size)
{
    int faults = (int)syscall(SYS_userfaultfd, O_NONBLOCK);
    struct uffdio_register area = {.range = {.start = (size_t)start, .len = size},
                                   .mode = UFFDIO_REGISTER_MODE_MISSING};
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) < 0 ||
        ioctl(faults, UFFDIO_REGISTER, &area) < 0)
        _exit(UNSUPPORTED);
    return faults;
}

int main(int argc, char **argv)
{
    size_t size = PAGES * (size_t)getpagesize();
    char *stack =
        mmap(NULL, STACK_SIZE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(stack, STACK_SIZE + size, MADV_NOHUGEPAGE);
    int faults = strcmp(argv[2], "userfaultfd") == 0 ? watch_faults(stack + STACK_SIZE, size) : -1;
    (strcmp(argv[1], "thread") == 0 ? spin_in_thread : spin_in_coroutine)(stack);

    unsigned char is_mapped[PAGES];
    mincore(stack + STACK_SIZE, size, is_mapped);
    int count = 0;
    for (size_t i = 0; i < PAGES; i++)
        count += is_mapped[i] & 1;
    for (struct uffd_msg fault; read(faults, &fault, sizeof fault) > 0;)
        count++;
    printf("%d\n", count);
    return 0;
}
