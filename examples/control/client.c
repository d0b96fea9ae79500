/* Makes 3,000 page faults, then 1,000 that are measured, then 2,000. Run it in any of
 * these ways:
 *
 *   mkfifo ctl ack
 *   uncork stat -e page-faults -D -1 --control fifo:ctl,ack -- ./client text ctl ack
 *   uncork stat -e page-faults -D -1 --ctl-fd 3 --ctl-fd-ack 4 -- ./client bytes ctl ack \
 *       3<>ctl 4<>ack
 *   uncork stat -e page-faults -w socket -- ./client socket socket
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static void fault(size_t count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        err(1, "mmap");
    madvise(pages, count * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * page] = 1;
}

/* Returns once uncork has done it. The text protocol's answer has five bytes: "ack\n\0". */
static void ask(int control, int ack, const char *command, size_t answer_size)
{
    char answer[5];
    if (write(control, command, strlen(command)) < 0 ||
        read(ack, answer, answer_size) != (ssize_t)answer_size || answer[0] != 'a')
        errx(1, "uncork did not acknowledge %s", command);
}

static void with_fifos(char **paths, const char *resume, const char *pause, size_t answer_size)
{
    int control = open(paths[0], O_WRONLY);
    int ack = open(paths[1], O_RDONLY);
    if (control < 0 || ack < 0)
        err(1, "cannot open the FIFOs");
    ask(control, ack, resume, answer_size);
    fault(1000);
    ask(control, ack, pause, answer_size);
}

static void with_socket(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    pid_t pid = getpid();
    pid_t uncork;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) < 0 ||
        write(connection, &pid, sizeof pid) < 0 ||
        read(connection, &uncork, sizeof uncork) != sizeof uncork)
        errx(1, "uncork did not answer at %s", path);
    fault(1000);
    kill(uncork, SIGINT);
    /* A signal takes a moment. uncork closes the connection once the counters have stopped. */
    if (read(connection, &(char){0}, 1) < 0)
        err(1, "read");
}

int main(int argc, char **argv)
{
    fault(3000);
    if (argc == 4 && strcmp(argv[1], "text") == 0)
        with_fifos(argv + 2, "enable\n", "disable\n", 5);
    else if (argc == 4 && strcmp(argv[1], "bytes") == 0)
        with_fifos(argv + 2, "r", "p", 1);
    else if (argc == 3 && strcmp(argv[1], "socket") == 0)
        with_socket(argv[2]);
    else
        errx(2, "usage: client text CTL ACK | bytes CTL ACK | socket PATH");
    fault(2000);
    return 0;
}
