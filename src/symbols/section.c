/* The whole section has its place in an anonymous mapping, of which only the chunks that were asked
 * for are ever touched. A zlib stream can be resumed at any chunk that it has once passed, from a
 * copy of its state. A zstd stream cannot, so it keeps all that it passes. */
#include "symbols/section.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    PLAIN_CHUNK = 4096,
    PACKED_CHUNK = 256 * 1024,
    INPUT_STEP = 32 * 1024,
    COMPRESS_ZSTD = 2,     /* ELFCOMPRESS_ZSTD, which older headers lack */
    GREATEST_RATIO = 1032, /* the most that deflate can reach */
};

enum packing {
    PLAIN,
    ZLIB,
    ZSTD,
};

struct section {
    int fd;
    int64_t mtime_ns;
    enum packing packing;
    uint64_t file_offset, file_size; /* of the data after any compression header */
    uint8_t *bytes;
    uint64_t size;
    size_t chunk_size;
    bool *loaded; /* by chunk */
    bool damaged;
    VECTOR(z_stream *) checkpoints; /* the state at the start of each chunk reached so far */
    ZSTD_DStream *zstd;
    uint64_t zstd_consumed;
    size_t zstd_next_chunk;
};

static bool read_compression_header(const struct binary *binary,
                                    const struct binary_section *header, struct section *section)
{
    uint8_t bytes[sizeof(Elf64_Chdr)];
    size_t size = header->size < sizeof bytes ? header->size : sizeof bytes;
    if (!file_read_at(binary->fd, header->offset, bytes, size))
        return false;
    struct cursor cursor = cursor_over(bytes, size);
    if (header->flags & SHF_COMPRESSED) {
        size_t word = binary->is_64_bit ? 8 : 4;
        uint32_t type = (uint32_t)cursor_uint(&cursor, word);
        section->size = cursor_uint(&cursor, word);
        cursor_skip(&cursor, word);
        if (type != ELFCOMPRESS_ZLIB && type != COMPRESS_ZSTD)
            return false;
        section->packing = type == ELFCOMPRESS_ZLIB ? ZLIB : ZSTD;
    } else {
        const uint8_t *magic = cursor_bytes(&cursor, 4);
        if (!magic || memcmp(magic, "ZLIB", 4) != 0)
            return false;
        cursor.big_endian = true;
        section->size = cursor_u64(&cursor);
        section->packing = ZLIB;
    }
    section->file_offset += cursor.at;
    section->file_size -= cursor.at;
    section->chunk_size = PACKED_CHUNK;
    return !cursor.failed && section->size / GREATEST_RATIO <= section->file_size;
}

static bool reserve(const struct binary *binary, const struct binary_section *header,
                    struct section *section)
{
    if (header->offset > binary->file_size || header->size > binary->file_size - header->offset)
        return false;
    bool packed = (header->flags & SHF_COMPRESSED) || starts_with(header->name, ".zdebug_");
    if (packed && !read_compression_header(binary, header, section))
        return false;
    if (section->size == 0)
        return true;
    void *bytes = mmap(NULL, section->size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    madvise(bytes, section->size, MADV_NOHUGEPAGE);
    section->bytes = bytes;
    section->loaded = mem_alloc(section->size / section->chunk_size + 1, sizeof(bool));
    return true;
}

struct section *section_open_header(const struct binary *binary,
                                    const struct binary_section *header)
{
    if (!header || header->type == SHT_NOBITS)
        return NULL;
    struct section *section = NEW(struct section);
    section->fd = binary->fd;
    section->mtime_ns = binary->mtime_ns;
    section->file_offset = header->offset;
    section->file_size = section->size = header->size;
    section->chunk_size = PLAIN_CHUNK;
    if (!reserve(binary, header, section)) {
        section->size = 0;
        section->damaged = true;
    }
    return section;
}

struct section *section_open(const struct binary *binary, const char *name)
{
    const struct binary_section *header = binary_section(binary, name);
    if (!header && starts_with(name, ".debug_")) {
        AUTO_FREE char *old_name = mem_printf(".z%s", name + 1);
        header = binary_section(binary, old_name);
    }
    return section_open_header(binary, header);
}

struct section *section_open_range(const struct binary *binary, uint64_t address, uint64_t size)
{
    const struct binary_segment *segment = binary_segment_at(binary, address);
    if (!segment)
        return NULL;
    uint64_t skipped = address - segment->address;
    uint64_t left = segment->file_size - skipped;
    struct binary_section header = {
        .name = "", .offset = segment->offset + skipped, .size = LEAST(size, left)};
    return section_open_header(binary, &header);
}

static void free_stream(z_stream *stream)
{
    if (stream)
        inflateEnd(stream);
    free(stream);
}

void section_close(struct section *section)
{
    if (!section)
        return;
    if (section->bytes)
        munmap(section->bytes, section->size);
    VECTOR_EACH (stream, &section->checkpoints)
        free_stream(*stream);
    vector_free(&section->checkpoints);
    ZSTD_freeDStream(section->zstd);
    free(section->loaded);
    free(section);
}

uint64_t section_size(const struct section *section)
{
    return section ? section->size : 0;
}

bool section_is_damaged(const struct section *section)
{
    return section && section->damaged;
}

static size_t chunk_length(const struct section *section, size_t chunk)
{
    uint64_t left = section->size - chunk * section->chunk_size;
    return LEAST(left, section->chunk_size);
}

/* Reads the next compressed bytes. Returns how many. */
static size_t read_input(const struct section *section, uint64_t consumed, uint8_t *input)
{
    uint64_t left = section->file_size - consumed;
    size_t size = LEAST(left, (uint64_t)INPUT_STEP);
    return file_read_at(section->fd, section->file_offset + consumed, input, size) ? size : 0;
}

static bool inflate_into(const struct section *section, z_stream *stream, uint8_t *output,
                         size_t size)
{
    uint8_t input[INPUT_STEP];
    stream->next_out = output;
    stream->avail_out = (uInt)size;
    int result = Z_OK;
    while (stream->avail_out > 0 && result == Z_OK) {
        stream->avail_in = (uInt)read_input(section, stream->total_in, input);
        stream->next_in = input;
        result = inflate(stream, Z_NO_FLUSH);
    }
    stream->next_in = NULL;
    return stream->avail_out == 0 && (result == Z_OK || result == Z_STREAM_END);
}

/* Inflates a chunk that has a checkpoint, and leaves one for the next. */
static bool inflate_chunk(struct section *section, size_t chunk, uint8_t *output)
{
    z_stream *stream = NEW(z_stream);
    if (inflateCopy(stream, section->checkpoints.items[chunk]) != Z_OK)
        mem_exhausted();
    bool whole = inflate_into(section, stream, output, chunk_length(section, chunk));
    if (whole && chunk + 1 == section->checkpoints.count)
        vector_push(&section->checkpoints, stream);
    else
        free_stream(stream);
    return whole;
}

static bool load_zlib(struct section *section, size_t chunk)
{
    if (section->checkpoints.count == 0) {
        z_stream *stream = NEW(z_stream);
        if (inflateInit(stream) != Z_OK)
            mem_exhausted();
        inflateValidate(stream, 0); /* the checksum is at the end, which is seldom reached */
        vector_push(&section->checkpoints, stream);
    }
    AUTO_FREE uint8_t *passed = NULL;
    while (section->checkpoints.count <= chunk) {
        passed = passed ? passed : mem_resize(NULL, PACKED_CHUNK, 1);
        if (!inflate_chunk(section, section->checkpoints.count - 1, passed))
            return false;
    }
    if (!inflate_chunk(section, chunk, section->bytes + chunk * PACKED_CHUNK))
        return false;
    free_stream(TAKE(section->checkpoints.items[chunk]));
    return true;
}

static bool load_zstd(struct section *section, size_t chunk)
{
    if (!section->zstd && !(section->zstd = ZSTD_createDStream()))
        mem_exhausted();
    uint8_t bytes[INPUT_STEP];
    ZSTD_outBuffer output = {.dst = section->bytes,
                             .size = chunk * PACKED_CHUNK + chunk_length(section, chunk),
                             .pos = section->zstd_next_chunk * PACKED_CHUNK};
    while (output.pos < output.size) {
        ZSTD_inBuffer input = {bytes, read_input(section, section->zstd_consumed, bytes), 0};
        size_t before = output.pos;
        if (ZSTD_isError(ZSTD_decompressStream(section->zstd, &output, &input)) ||
            (input.pos == 0 && output.pos == before))
            return false;
        section->zstd_consumed += input.pos;
    }
    while (section->zstd_next_chunk <= chunk)
        section->loaded[section->zstd_next_chunk++] = true;
    return true;
}

/* Reads in one go the missing chunks from `first` on that begin before `end`. */
static bool load_plain(struct section *section, size_t first, uint64_t end)
{
    size_t size = 0;
    size_t past = first;
    while (past * PLAIN_CHUNK < end && !section->loaded[past])
        size += chunk_length(section, past++);
    uint64_t offset = first * PLAIN_CHUNK;
    if (!file_read_at(section->fd, section->file_offset + offset, section->bytes + offset, size))
        return false;
    memset(section->loaded + first, true, past - first);
    return true;
}

static bool file_is_unchanged(const struct section *section)
{
    struct stat status;
    return fstat(section->fd, &status) == 0 && timespec_ns(status.st_mtim) == section->mtime_ns;
}

static bool load_chunk(struct section *section, size_t chunk, uint64_t end)
{
    bool loaded = !section->damaged && file_is_unchanged(section);
    if (loaded && section->packing == PLAIN)
        loaded = load_plain(section, chunk, end);
    else if (loaded)
        loaded = section->packing == ZLIB ? load_zlib(section, chunk) : load_zstd(section, chunk);
    section->damaged = !loaded;
    section->loaded[chunk] = loaded;
    return loaded;
}

struct cursor section_view(struct section *section, uint64_t offset, uint64_t size)
{
    if (offset >= section_size(section))
        return (struct cursor){.failed = true};
    uint64_t end = size < section->size - offset ? offset + size : section->size;
    for (size_t chunk = offset / section->chunk_size; chunk * section->chunk_size < end; chunk++)
        if (!section->loaded[chunk] && !load_chunk(section, chunk, end))
            return (struct cursor){.failed = true};
    return cursor_over(section->bytes + offset, end - offset);
}

void section_forget(struct section *section, uint64_t offset, uint64_t size)
{
    if (offset >= section_size(section) || size > section->size - offset ||
        section->packing != PLAIN || section->fd < 0)
        return;
    uint64_t page = (uint64_t)getpagesize();
    uint64_t start = (offset + page - 1) / page * page;
    uint64_t end = (offset + size) / page * page;
    if (start < end && madvise(section->bytes + start, end - start, MADV_DONTNEED) == 0)
        memset(section->loaded + start / PLAIN_CHUNK, false, (end - start) / PLAIN_CHUNK);
}

void section_detach(struct section *section)
{
    section_view(section, 0, UINT64_MAX);
    if (section)
        section->fd = -1;
}

const char *section_string(struct section *section, uint64_t offset)
{
    for (uint64_t at = offset; at < section_size(section);) {
        struct cursor rest =
            section_view(section, at, section->chunk_size - at % section->chunk_size);
        if (rest.failed || !rest.bytes)
            return NULL;
        if (memchr(rest.bytes, 0, rest.size))
            return (const char *)section->bytes + offset;
        at += rest.size;
    }
    return NULL;
}

bool binary_copy_section(const struct binary *binary, const char *name, struct binary_bytes *copy)
{
    *copy = (struct binary_bytes){0};
    const struct binary_section *header = binary_section(binary, name);
    if (header && !(header->flags & SHF_COMPRESSED)) {
        uint8_t *bytes = binary_read_range(binary, header->offset, header->size);
        if (bytes)
            *copy = (struct binary_bytes){bytes, header->size, header->address};
        return bytes != NULL;
    }
    struct section *section = section_open(binary, name);
    struct cursor all = section_view(section, 0, UINT64_MAX);
    if (!all.failed) {
        copy->bytes = memcpy(mem_alloc(all.size + 1, 1), all.bytes, all.size);
        copy->size = all.size;
    }
    section_close(section);
    return !all.failed;
}

bool binary_eh_frame_header(const struct binary *binary, struct binary_bytes *copy)
{
    return binary_copy(binary, binary->frame_header.address, binary->frame_header.file_size, copy);
}

/* The pointer at the start of .eh_frame_hdr, which linkers write relative to itself. */
static bool find_eh_frame(const struct binary *binary, uint64_t *address)
{
    enum { RELATIVE_4_BYTES = 0x1b, RELATIVE_8_BYTES = 0x1c };
    uint8_t bytes[12];
    uint64_t start = binary->frame_header.address;
    if (binary->frame_header.file_size == 0)
        return false;
    struct cursor header = cursor_over(bytes, binary_read(binary, start, bytes, sizeof bytes));
    uint8_t version = cursor_u8(&header);
    uint8_t encoding = cursor_u8(&header);
    cursor_skip(&header, 2);
    *address = start + header.at;
    if (encoding == RELATIVE_4_BYTES)
        *address += (uint64_t)(int32_t)cursor_u32(&header);
    else if (encoding == RELATIVE_8_BYTES)
        *address += cursor_u64(&header);
    else
        return false;
    return version == 1 && !header.failed;
}

bool binary_eh_frame(const struct binary *binary, struct binary_bytes *copy)
{
    uint64_t address = 0;
    return binary_copy_section(binary, ".eh_frame", copy) ||
           (find_eh_frame(binary, &address) && binary_copy(binary, address, UINT64_MAX, copy));
}

bool binary_debug_frame(const struct binary *binary, struct binary_bytes *copy)
{
    return binary_copy_section(binary, ".debug_frame", copy);
}
