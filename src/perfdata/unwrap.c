#include "perfdata/unwrap.h"

#include "base/io.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define BUFFER_SIZE MIB
#define GZIP_WINDOW (16 + MAX_WBITS)
#define LONGEST_ZSTD_WINDOW_LOG 31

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

static bool unwrap_gzip(struct bytes file, int fd, uint8_t *buffer)
{
    z_stream stream = {.next_in = file.data};
    bool written = true;
    for (int state = inflateInit2(&stream, GZIP_WINDOW); written && state == Z_OK;) {
        size_t left = file.size - (size_t)(stream.next_in - file.data);
        stream.avail_in = (uInt)MIN(left, BUFFER_SIZE);
        stream.next_out = buffer;
        stream.avail_out = BUFFER_SIZE;
        state = inflate(&stream, Z_NO_FLUSH);
        written = write_all(fd, buffer, BUFFER_SIZE - stream.avail_out);
        if (state == Z_STREAM_END) /* another member may follow */
            state = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return written;
}

static bool unwrap_zstd(struct bytes file, int fd, uint8_t *buffer)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LONGEST_ZSTD_WINDOW_LOG);
    ZSTD_inBuffer in = {file.data, file.size};
    bool written = true;
    for (bool more = true; written && more;) {
        ZSTD_outBuffer out = {buffer, BUFFER_SIZE};
        more = !ZSTD_isError(ZSTD_decompressStream(context, &out, &in)) &&
               (in.pos < in.size || out.pos == out.size);
        written = write_all(fd, buffer, out.pos);
    }
    ZSTD_freeDCtx(context);
    return written;
}

bool unwrap(struct bytes file, int fd)
{
    uint8_t *buffer = xmalloc(BUFFER_SIZE);
    bool written = (is_gzip(file) ? unwrap_gzip : unwrap_zstd)(file, fd, buffer);
    free(buffer);
    return written;
}
