#include "base/text_stream.h"

#include "base/vector.h"

struct text_stream {
    VECTOR(char) bytes;
    char **text;
    size_t *size;
};

static ssize_t append(void *context, const char *bytes, size_t size)
{
    struct text_stream *stream = context;
    vector_append(&stream->bytes, bytes, size);
    return (ssize_t)size;
}

/* For ftell() alone. */
static int tell(void *context, off64_t *offset, int whence)
{
    const struct text_stream *stream = context;
    if (*offset != 0 || whence != SEEK_CUR)
        return -1;
    *offset = (off64_t)stream->bytes.count;
    return 0;
}

static int hand_over(void *context)
{
    AUTO_FREE struct text_stream *stream = context;
    if (stream->size)
        *stream->size = stream->bytes.count;
    vector_push(&stream->bytes, '\0');
    *stream->text = stream->bytes.items;
    return 0;
}

FILE *text_stream_open(char **text, size_t *size)
{
    struct text_stream *stream = NEW(struct text_stream);
    stream->text = text;
    stream->size = size;
    FILE *file = fopencookie(
        stream, "w", (cookie_io_functions_t){.write = append, .seek = tell, .close = hand_over});
    if (!file)
        mem_exhausted();
    return file;
}
