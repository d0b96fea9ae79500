/* Has a thread wait for each kind of thing, for a third of a second. It prints its port. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAITER(name, call)                                    \
    __attribute__((noinline)) static void *name(void *unused) \
    {                                                         \
        sink = (long)(call);                                  \
        return NULL;                                          \
    }

static volatile long sink;
static char buffer[1 << 20];
static int listener, client, served, from_child[2], to_child[2], pair[2];
static volatile char *absent_page;
static pthread_t first;
static sem_t tokens;
static pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct {
    long counts[5];
    pthread_mutex_t lock;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

WAITER(on_timer, sleep(9))
WAITER(on_member, pthread_mutex_lock(&cache.lock))
WAITER(on_readers, pthread_rwlock_wrlock(&table_lock))
WAITER(on_condition, pthread_mutex_lock(&guard) + pthread_cond_wait(&not_empty, &guard))
WAITER(on_semaphore, sem_wait(&tokens))
WAITER(on_thread, pthread_join(first, NULL))
WAITER(on_child, wait(NULL))
WAITER(on_file_lock, flock(open("locked [file]", O_RDONLY), LOCK_EX))
WAITER(on_open, open("fifo", O_RDONLY))
WAITER(on_pipe_read, read(from_child[0], buffer, 1))
WAITER(on_pipe_write, write(to_child[1], buffer, sizeof buffer))
WAITER(on_unix_socket, read(pair[0], buffer, 1))
WAITER(on_server, poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, 9000))
WAITER(on_client, recv(served, buffer, 1, 0))
WAITER(on_connection, accept(listener, NULL, NULL))
WAITER(on_events, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))
WAITER(on_signal, pause())
WAITER(on_page, *absent_page)

static void connect_to_self(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    client = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &size) || connect(client, (void *)&address, size))
        _exit(1);
    served = accept(listener, NULL, NULL);
    printf("%d\n", ntohs(address.sin_port));
}

static void start_child(void)
{
    if (pipe2(from_child, O_CLOEXEC) || pipe2(to_child, O_CLOEXEC) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
        _exit(1);
    if (!fork()) {
        dup2(to_child[0], 0);
        dup2(from_child[1], 1);
        dup2(pair[1], 2);
        execlp("sleep", "sleep", "0.6", NULL);
    }
    close(to_child[0]);
    close(from_child[1]);
    close(pair[1]);
}

static int make_absent_page(void)
{
    int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    absent_page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {.range = {(unsigned long)absent_page, (size_t)getpagesize()},
                                    .mode = UFFDIO_REGISTER_MODE_MISSING};
    return ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0 &&
           ioctl(fd, UFFDIO_REGISTER, &range) == 0;
}

int main(void)
{
    void *(*const waiters[])(void *) = {
        on_member,    on_readers, on_condition,  on_semaphore,   on_thread, on_child,
        on_file_lock, on_open,    on_pipe_read,  on_pipe_write,  on_server, on_client,
        on_events,    on_signal,  on_connection, on_unix_socket, on_page};
    start_child();
    connect_to_self();
    puts(make_absent_page() ? "faults" : "no faults");
    fflush(stdout);
    mkfifo("fifo", 0600);
    flock(open("locked [file]", O_CREAT | O_WRONLY, 0600), LOCK_EX);
    sem_init(&tokens, 0, 0);
    pthread_mutex_lock(&cache.lock);
    pthread_rwlock_rdlock(&table_lock);
    pthread_create(&first, NULL, on_timer, NULL);
    for (size_t i = 0; i < sizeof waiters / sizeof *waiters; i++)
        pthread_create(&(pthread_t){0}, NULL, waiters[i], NULL);
    usleep(333000);
    _exit(0);
}
