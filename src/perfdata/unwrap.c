#include "perfdata/unwrap.h"

#include "base/io.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define BUFFER_SIZE MIB
#define GZIP_WINDOW (16 + MAX_WBITS)
#define LONGEST_ZSTD_WINDOW_LOG 31
/* A few kilobytes could otherwise fill the disk. */
#define SIZE_OF_ANY_RATIO (128 * MIB)
#define RATIO_LIMIT 1000

static bool is_gzip(struct bytes file)
{
    return file.size >= 2 && memcmp(file.data, "\x1f\x8b", 2) == 0;
}

bool is_wrapped(struct bytes file)
{
    if (file.size < 4)
        return false;
    /* pzstd starts with a skippable frame. */
    bool skippable = file.data[0] >> 4 == 5 && memcmp(file.data + 1, "\x2a\x4d\x18", 3) == 0;
    return is_gzip(file) || skippable || memcmp(file.data, "\x28\xb5\x2f\xfd", 4) == 0;
}

struct unwrapper {
    int fd;
    uint64_t written;
    enum unwrapping outcome;
    uint8_t buffer[BUFFER_SIZE];
};

/* `consumed` counts all the packed bytes so far. Returns whether to go on. */
static bool store(struct unwrapper *unwrapper, size_t size, size_t consumed)
{
    unwrapper->written += size;
    if (unwrapper->written > SIZE_OF_ANY_RATIO && unwrapper->written / RATIO_LIMIT > consumed)
        unwrapper->outcome = UNWRAP_TOO_LARGE;
    else if (!write_all(unwrapper->fd, unwrapper->buffer, size))
        unwrapper->outcome = UNWRAP_FAILED;
    return unwrapper->outcome <= UNWRAP_CUT;
}

static void unwrap_gzip(struct unwrapper *unwrapper, struct bytes file)
{
    z_stream stream = {.next_in = file.data};
    for (int state = inflateInit2(&stream, GZIP_WINDOW); state == Z_OK;) {
        const uint8_t *end = file.data + file.size;
        stream.avail_in = (uInt)MIN((size_t)(end - stream.next_in), BUFFER_SIZE);
        stream.next_out = unwrapper->buffer;
        stream.avail_out = BUFFER_SIZE;
        state = inflate(&stream, Z_NO_FLUSH);
        struct bytes rest = {stream.next_in, (size_t)(end - stream.next_in)};
        if (!store(unwrapper, BUFFER_SIZE - stream.avail_out, file.size - rest.size))
            break;
        if (state == Z_STREAM_END && is_gzip(rest)) /* another member */
            state = inflateReset(&stream);
        else if (state == Z_STREAM_END)
            unwrapper->outcome = UNWRAP_WHOLE;
    }
    inflateEnd(&stream);
}

static void unwrap_zstd(struct unwrapper *unwrapper, struct bytes file)
{
    ZSTD_DCtx *context = allocated(ZSTD_createDCtx());
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LONGEST_ZSTD_WINDOW_LOG);
    ZSTD_inBuffer in = {.src = file.data, .size = file.size};
    for (bool more = true; more;) {
        ZSTD_outBuffer out = {.dst = unwrapper->buffer, .size = BUFFER_SIZE};
        size_t wanted = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
            allocated(NULL);
        unwrapper->outcome = wanted ? UNWRAP_CUT : UNWRAP_WHOLE;
        more = store(unwrapper, out.pos, in.pos) && !ZSTD_isError(wanted) &&
               (in.pos < in.size || (wanted && out.pos == out.size));
    }
    ZSTD_freeDCtx(context);
}

enum unwrapping unwrap(struct bytes file, int fd)
{
    struct unwrapper *unwrapper = xcalloc(1, sizeof *unwrapper);
    unwrapper->fd = fd;
    unwrapper->outcome = UNWRAP_CUT;
    (is_gzip(file) ? unwrap_gzip : unwrap_zstd)(unwrapper, file);
    enum unwrapping outcome = unwrapper->outcome;
    free(unwrapper);
    return outcome;
}
