/* Runs a target on given inputs, with any compiler. Usage: replay --target=NAME FILE... */
#include "base/io.h"
#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 2; i < argc; i++) {
        byte_vec input = {0};
        int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
        require(fd >= 0 && read_to_end(fd, &input));
        close_fd(&fd);
        fprintf(stderr, "running %s\n", argv[i]);
        LLVMFuzzerTestOneInput(input.items, input.count);
        vec_free(&input);
    }
    return 0;
}
