/* Prints each sample of a recording, with its region and its stack: ./samples perf.data */
#include <stdio.h>

#include <uncork/uncork.h>

int main(int argc, char **argv)
{
    struct uncork_error error;
    struct uncork_recording *recording =
        uncork_recording_open(argc > 1 ? argv[1] : "perf.data", &error);

    for (const struct uncork_sample *sample;
         recording && (sample = uncork_recording_next(recording));) {
        printf("%s in %s:", sample->thread, sample->region ? sample->region : "no region");
        const struct uncork_frame *frame;
        for (size_t depth = 0; (frame = uncork_recording_frame(recording, depth)); depth++)
            printf(" %s", frame->function ? frame->function : "?");
        putchar('\n');
    }

    bool ok = recording && uncork_recording_check(recording, &error);
    fprintf(stderr, ok ? "%s" : "%s\n", ok ? uncork_recording_warnings(recording) : error.message);
    uncork_recording_close(recording);
    return !ok;
}
