#include "base/decoder.h"

#include "base/memory.h"
#include "base/utf8.h"

#include <lzma.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Zeroes may follow a whole stream, as on tape. Returns whether there is more to do. */
static bool skip_padding(struct decoding *decoding)
{
    while (!decoding->is_midway && decoding->from < decoding->from_end && !*decoding->from)
        decoding->from++;
    return decoding->is_midway || decoding->from < decoding->from_end;
}

static bool is_gzip(const unsigned char *start, size_t size)
{
    return size >= 3 && memcmp(start, "\x1f\x8b\x08", 3) == 0;
}

static void *open_gzip(const unsigned char *start)
{
    (void)start;
    enum { GZIP_OR_ZLIB_WRAPPER = 32 };
    z_stream *stream = NEW(z_stream);
    if (inflateInit2(stream, GZIP_OR_ZLIB_WRAPPER + MAX_WBITS) != Z_OK)
        mem_exhausted();
    return stream;
}

static void step_gzip(void *state, struct decoding *decoding)
{
    z_stream *stream = state;
    if (!skip_padding(decoding))
        return;
    stream->next_in = (const Bytef *)decoding->from;
    stream->avail_in = (uInt)(decoding->from_end - decoding->from);
    stream->next_out = (Bytef *)decoding->to;
    stream->avail_out = (uInt)(decoding->to_end - decoding->to);
    int status = inflate(stream, Z_NO_FLUSH);
    decoding->from = (const char *)stream->next_in;
    decoding->to = (char *)stream->next_out;
    decoding->is_midway = status != Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        mem_exhausted();
    if (status == Z_STREAM_END)
        inflateReset(stream);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        decoding->fault = stream->msg ? stream->msg : zError(status);
}

static void close_gzip(void *state)
{
    inflateEnd(state);
    free(state);
}

static bool is_zstd(const unsigned char *start, size_t size)
{
    /* pzstd starts with a frame that is to be skipped. */
    return size >= 4 && (memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0 ||
                         (start[0] >> 4 == 5 && memcmp(start + 1, "\x2a\x4d\x18", 3) == 0));
}

static void *open_zstd(const unsigned char *start)
{
    (void)start;
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        mem_exhausted();
    return stream;
}

static void step_zstd(void *state, struct decoding *decoding)
{
    ZSTD_inBuffer from = {decoding->from, (size_t)(decoding->from_end - decoding->from), 0};
    ZSTD_outBuffer to = {decoding->to, (size_t)(decoding->to_end - decoding->to), 0};
    size_t result = ZSTD_decompressStream(state, &to, &from);
    decoding->from += from.pos;
    decoding->to += to.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        mem_exhausted();
    if (ZSTD_isError(result))
        decoding->fault = ZSTD_getErrorName(result);
    else if (from.pos || to.pos)
        decoding->is_midway = result != 0;
}

static void close_zstd(void *state)
{
    ZSTD_freeDStream(state);
}

static bool is_xz(const unsigned char *start, size_t size)
{
    static const unsigned char sign[] = {0xfd, '7', 'z', 'X', 'Z', 0};
    return size >= sizeof sign && memcmp(start, sign, sizeof sign) == 0;
}

static void start_xz_stream(lzma_stream *stream)
{
    enum { MOST_BYTES = 256 << 20 }; /* xz -9 needs 65 MiB */
    if (lzma_stream_decoder(stream, MOST_BYTES, 0) != LZMA_OK)
        mem_exhausted();
}

static void *open_xz(const unsigned char *start)
{
    (void)start;
    lzma_stream *stream = NEW(lzma_stream);
    start_xz_stream(stream);
    return stream;
}

static void step_xz(void *state, struct decoding *decoding)
{
    lzma_stream *stream = state;
    if (!skip_padding(decoding))
        return;
    stream->next_in = (const uint8_t *)decoding->from;
    stream->avail_in = (size_t)(decoding->from_end - decoding->from);
    stream->next_out = (uint8_t *)decoding->to;
    stream->avail_out = (size_t)(decoding->to_end - decoding->to);
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    decoding->from = (const char *)stream->next_in;
    decoding->to = (char *)stream->next_out;
    decoding->is_midway = status != LZMA_STREAM_END;
    if (status == LZMA_MEM_ERROR)
        mem_exhausted();
    if (status == LZMA_STREAM_END)
        start_xz_stream(stream);
    else if (status == LZMA_MEMLIMIT_ERROR)
        decoding->fault = "it asks for over 256 MiB of memory";
    else if (status != LZMA_OK && status != LZMA_BUF_ERROR)
        decoding->fault = "it fails its checks";
}

static void close_xz(void *state)
{
    lzma_end(state);
    free(state);
}

static uint32_t unit_at(const void *bytes, bool is_big_endian)
{
    const unsigned char *pair = bytes;
    return (uint32_t)pair[!is_big_endian] << 8 | pair[is_big_endian];
}

/* By its byte-order mark, or else by starting with four characters of ASCII. */
static bool is_utf16_in(const unsigned char *start, size_t size, bool is_big_endian)
{
    if (size >= 2 && unit_at(start, is_big_endian) == 0xfeff)
        return true;
    for (size_t at = 0; at < DECODER_SIGN_SIZE; at += 2) {
        uint32_t unit = size >= DECODER_SIGN_SIZE ? unit_at(start + at, is_big_endian) : 0;
        if (unit > '~' || (unit < ' ' && unit != '\t' && unit != '\n' && unit != '\r'))
            return false;
    }
    return true;
}

static bool is_utf16(const unsigned char *start, size_t size)
{
    return is_utf16_in(start, size, false) || is_utf16_in(start, size, true);
}

static void *open_utf16(const unsigned char *start)
{
    bool *is_big_endian = NEW(bool);
    *is_big_endian = start[0] == 0 || start[0] == 0xfe;
    return is_big_endian;
}

static void step_utf16(void *state, struct decoding *decoding)
{
    bool is_big_endian = *(bool *)state;
    while (decoding->from_end - decoding->from >= 2 &&
           decoding->to_end - decoding->to >= UTF8_LONGEST) {
        uint32_t code = unit_at(decoding->from, is_big_endian);
        if (utf16_starts_pair(code) && decoding->from_end - decoding->from < 4)
            break;
        decoding->from += 2;
        if (utf16_starts_pair(code) && utf16_join(&code, unit_at(decoding->from, is_big_endian)))
            decoding->from += 2;
        decoding->to += utf8_encode(code, decoding->to);
    }
    decoding->is_midway = decoding->from < decoding->from_end;
}

const struct decoder decoder_zlib = {"gzip", is_gzip, open_gzip, step_gzip, close_gzip};
const struct decoder decoder_zstd = {"zstd", is_zstd, open_zstd, step_zstd, close_zstd};
static const struct decoder decoder_xz = {"xz", is_xz, open_xz, step_xz, close_xz};
static const struct decoder decoder_utf16 = {"UTF-16", is_utf16, open_utf16, step_utf16, free};

const struct decoder *decoder_for(const char *start, size_t size)
{
    static const struct decoder *const decoders[] = {&decoder_zlib, &decoder_zstd, &decoder_xz,
                                                     &decoder_utf16};
    for (size_t i = 0; i < COUNT_OF(decoders); i++) {
        if (decoders[i]->recognizes((const unsigned char *)start, size))
            return decoders[i];
    }
    return NULL;
}
