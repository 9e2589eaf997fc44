#include "symbols/binary.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

enum {
    NOTES_LIMIT = 64 * 1024,
    SMALLEST_PAGE = 4096,
    LARGEST_PAGE = 64 * 1024,
};

struct header_table {
    uint64_t offset, count, entry_size;
};

static uint64_t read_word(const struct binary *binary, struct cursor *cursor)
{
    return binary->is_64_bit ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* A heap copy with a NUL after it, or NULL if the file does not hold all of it. */
uint8_t *binary_read_range(const struct binary *binary, uint64_t offset, uint64_t size)
{
    if (offset > binary->file_size || size > binary->file_size - offset)
        return NULL;
    AUTO_FREE uint8_t *bytes = mem_resize(NULL, size + 1, 1);
    bytes[size] = 0;
    return file_read_at(binary->fd, offset, bytes, size) ? TAKE(bytes) : NULL;
}

static void read_notes(struct binary *binary, uint64_t offset, uint64_t size, uint64_t alignment)
{
    if (size > NOTES_LIMIT)
        return;
    AUTO_FREE uint8_t *bytes = binary_read_range(binary, offset, size);
    struct cursor notes = cursor_over(bytes, bytes ? size : 0);
    while (cursor_left(&notes) > 0) {
        uint32_t name_size = cursor_u32(&notes);
        uint32_t id_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const uint8_t *name = cursor_bytes(&notes, name_size);
        cursor_skip(&notes, -notes.at % alignment);
        const uint8_t *id = cursor_bytes(&notes, id_size);
        if (!name || !id || notes.failed)
            return;
        binary->has_go_note |= name_size == 4 && memcmp(name, "Go\0", 4) == 0;
        if (!binary->build_id[0] && type == NT_GNU_BUILD_ID && name_size == 4 &&
            memcmp(name, "GNU", 4) == 0 && id_size <= BUILD_ID_MAX_BYTES) {
            for (size_t i = 0; i < id_size; i++)
                snprintf(binary->build_id + 2 * i, 3, "%02x", id[i]);
        }
        cursor_skip(&notes, -notes.at % alignment);
    }
}

static void read_program_header(struct binary *binary, struct cursor *cursor)
{
    struct binary_segment segment = {0};
    uint32_t type = cursor_u32(cursor);
    if (binary->is_64_bit)
        segment.flags = cursor_u32(cursor);
    segment.offset = read_word(binary, cursor);
    segment.address = read_word(binary, cursor);
    read_word(binary, cursor); /* the physical address */
    segment.file_size = read_word(binary, cursor);
    segment.memory_size = read_word(binary, cursor);
    if (!binary->is_64_bit)
        segment.flags = cursor_u32(cursor);
    uint64_t alignment = read_word(binary, cursor);
    if (cursor->failed || segment.file_size > UINT64_MAX - segment.offset)
        return;

    if (type == PT_LOAD) {
        vector_push(&binary->segments, segment);
    } else if (type == PT_DYNAMIC) {
        binary->dynamic = segment;
    } else if (type == PT_GNU_EH_FRAME) {
        binary->frame_header = segment;
    } else if (type == PT_NOTE) {
        /* Some linkers put notes of both alignments into one segment. */
        read_notes(binary, segment.offset, segment.file_size, alignment == 8 ? 8 : 4);
        if (alignment == 8)
            read_notes(binary, segment.offset, segment.file_size, 4);
    } else if (type == PT_INTERP && segment.file_size > 0 && segment.file_size <= PATH_MAX) {
        AUTO_FREE uint8_t *path = binary_read_range(binary, segment.offset, segment.file_size);
        binary->interpreter = arena_strdup(&binary->arena, (const char *)path);
    }
}

static bool read_program_headers(struct binary *binary, struct header_table table)
{
    if (table.count == 0)
        return true;
    AUTO_FREE uint8_t *bytes =
        binary_read_range(binary, table.offset, table.count * table.entry_size);
    for (size_t i = 0; bytes && i < table.count; i++) {
        struct cursor cursor = cursor_over(bytes + i * table.entry_size, table.entry_size);
        read_program_header(binary, &cursor);
    }
    return bytes != NULL;
}

static struct binary_section parse_section_header(const struct binary *binary, const uint8_t *bytes,
                                                  size_t size, uint32_t *name)
{
    struct cursor cursor = cursor_over(bytes, size);
    struct binary_section section = {.name = ""};
    *name = cursor_u32(&cursor);
    section.type = cursor_u32(&cursor);
    section.flags = read_word(binary, &cursor);
    section.address = read_word(binary, &cursor);
    section.offset = read_word(binary, &cursor);
    section.size = read_word(binary, &cursor);
    section.link = cursor_u32(&cursor);
    cursor_u32(&cursor);        /* sh_info */
    read_word(binary, &cursor); /* the alignment */
    section.entry_size = read_word(binary, &cursor);
    return section;
}

static void read_section_headers(struct binary *binary, struct header_table table,
                                 uint64_t names_index)
{
    size_t size = binary->is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    uint8_t first_bytes[sizeof(Elf64_Shdr)];
    if (table.offset == 0 || table.entry_size != size ||
        !file_read_at(binary->fd, table.offset, first_bytes, size))
        return;
    /* Numbers too large for the ELF header are in the first section header. */
    uint32_t name = 0;
    struct binary_section first = parse_section_header(binary, first_bytes, size, &name);
    table.count = table.count ? table.count : first.size;
    names_index = names_index == SHN_XINDEX ? first.link : names_index;
    if (first.type != SHT_NULL || names_index >= table.count || table.count > UINT32_MAX)
        return;

    AUTO_FREE uint8_t *bytes = binary_read_range(binary, table.offset, table.count * size);
    if (!bytes)
        return;
    struct binary_section names =
        parse_section_header(binary, bytes + names_index * size, size, &name);
    AUTO_FREE uint8_t *name_bytes =
        names.type == SHT_STRTAB ? binary_read_range(binary, names.offset, names.size) : NULL;
    if (!name_bytes)
        return;
    const char *kept_names = arena_copy(&binary->arena, name_bytes, names.size);
    for (size_t i = 0; i < table.count; i++) {
        struct binary_section section = parse_section_header(binary, bytes + i * size, size, &name);
        section.name = name < names.size ? kept_names + name : "";
        vector_push(&binary->sections, section);
        if (section.type == SHT_NOTE)
            read_notes(binary, section.offset, section.size, 4);
    }
}

struct error *binary_open(int fd, const char *name, struct binary *binary)
{
    *binary = (struct binary){.fd = fd};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_errno(errno, "cannot read %s", name);
    binary->file_size = (uint64_t)status.st_size;
    binary->mtime_ns = timespec_ns(status.st_mtim);
    uint8_t bytes[sizeof(Elf64_Ehdr)];
    if (!file_read_at(fd, 0, bytes, sizeof bytes) || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
        (bytes[EI_CLASS] != ELFCLASS32 && bytes[EI_CLASS] != ELFCLASS64))
        return error_new("%s is not an ELF file", name);
    if (bytes[EI_DATA] != ELFDATA2LSB)
        return error_new("%s is not a little-endian ELF file", name);
    binary->is_64_bit = bytes[EI_CLASS] == ELFCLASS64;

    struct cursor cursor = cursor_over(bytes, sizeof bytes);
    struct header_table programs = {0};
    struct header_table sections = {0};
    cursor_skip(&cursor, EI_NIDENT);
    binary->type = cursor_u16(&cursor);
    binary->machine = cursor_u16(&cursor);
    cursor_u32(&cursor); /* the version */
    binary->entry = read_word(binary, &cursor);
    programs.offset = read_word(binary, &cursor);
    sections.offset = read_word(binary, &cursor);
    cursor_skip(&cursor, 6); /* flags, and the size of this header */
    programs.entry_size = cursor_u16(&cursor);
    programs.count = cursor_u16(&cursor);
    sections.entry_size = cursor_u16(&cursor);
    sections.count = cursor_u16(&cursor);
    if (!read_program_headers(binary, programs))
        return error_new("%s is cut short: its program headers are missing", name);
    read_section_headers(binary, sections, cursor_u16(&cursor));
    binary->has_lost_sections = sections.offset != 0 && binary->sections.count == 0;
    return NULL;
}

struct error *binary_open_path(const char *path, struct binary *binary)
{
    *binary = (struct binary){.fd = -1};
    AUTO_CLOSE int fd = file_open_regular(path);
    if (fd < 0)
        return error_errno(errno, "cannot read %s", path);
    TRY(binary_open(fd, path, binary));
    binary->fd = take_descriptor(&fd);
    binary->owns_fd = true;
    return NULL;
}

bool binary_try_path(const char *path, struct binary *binary)
{
    error_free(binary_open_path(path, binary));
    return binary->owns_fd;
}

void binary_close(struct binary *binary)
{
    if (binary->owns_fd)
        cleanup_descriptor(&binary->fd);
    vector_free(&binary->segments);
    vector_free(&binary->sections);
    arena_free(&binary->arena);
    *binary = (struct binary){.fd = -1};
}

const struct binary_segment *binary_mapped_segment(const struct binary *binary, uint64_t offset,
                                                   uint64_t length)
{
    const struct binary_segment *best = NULL;
    uint64_t best_score = 0;
    uint64_t end = length > UINT64_MAX - offset ? UINT64_MAX : offset + length;
    VECTOR_EACH (segment, &binary->segments) {
        uint64_t segment_end = segment->offset + segment->file_size;
        uint64_t low = GREATEST(offset, segment->offset);
        uint64_t high = LEAST(end, segment_end);
        if (!(segment->flags & PF_X) || low >= high)
            continue;
        /* Two executable segments can share a page: the one with exactly these pages wins. */
        bool same_pages =
            segment->offset - offset < SMALLEST_PAGE && end - segment_end < SMALLEST_PAGE;
        uint64_t score = high - low + (same_pages ? SMALLEST_PAGE : 0);
        if (score > best_score) {
            best = segment;
            best_score = score;
        }
    }
    return best;
}

bool binary_load_bias(const struct binary *binary, uint64_t offset, uint64_t length, uint64_t *bias)
{
    const struct binary_segment *mapped = binary_mapped_segment(binary, offset, length);
    if (mapped) {
        *bias = mapped->address - mapped->offset;
        return true;
    }
    /* A debug file has lost the offsets of its code, which leaves the number of pages to go by. */
    for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
        VECTOR_EACH (segment, &binary->segments) {
            uint64_t start = segment->address & -page;
            uint64_t end = (segment->address + segment->memory_size + page - 1) & -page;
            if ((segment->flags & PF_X) && segment->file_size == 0 && end - start == length) {
                *bias = start - offset;
                return true;
            }
        }
    }
    return false;
}

bool binary_has_code(const struct binary *binary)
{
    VECTOR_EACH (section, &binary->sections) {
        if (section->type == SHT_NOBITS && strcmp(section->name, ".text") == 0)
            return false;
    }
    return true;
}

const struct binary_segment *binary_segment_at(const struct binary *binary, uint64_t address)
{
    VECTOR_EACH (segment, &binary->segments)
        if (address - segment->address < segment->file_size)
            return segment;
    return NULL;
}

const struct binary_section *binary_section(const struct binary *binary, const char *name)
{
    VECTOR_EACH (section, &binary->sections)
        if (section->type != SHT_NOBITS && section->size > 0 && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

/* How many of `size` bytes at `address` are in the file, and where. */
static uint64_t locate(const struct binary *binary, uint64_t address, uint64_t size,
                       uint64_t *offset)
{
    const struct binary_segment *segment = binary_segment_at(binary, address);
    if (!segment)
        return 0;
    *offset = address - segment->address + segment->offset;
    uint64_t end = segment->offset + segment->file_size;
    if (end > binary->file_size)
        end = binary->file_size;
    uint64_t left = end > *offset ? end - *offset : 0;
    return LEAST(size, left);
}

size_t binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset = 0;
    size = locate(binary, address, size, &offset);
    return file_read_at(binary->fd, offset, bytes, size) ? size : 0;
}

bool binary_copy(const struct binary *binary, uint64_t address, uint64_t size,
                 struct binary_bytes *copy)
{
    uint64_t offset = 0;
    size = locate(binary, address, size, &offset);
    uint8_t *bytes = size ? binary_read_range(binary, offset, size) : NULL;
    *copy = bytes ? (struct binary_bytes){bytes, size, address} : (struct binary_bytes){0};
    return bytes != NULL;
}

void binary_bytes_free(struct binary_bytes *copy)
{
    free(copy->bytes);
    *copy = (struct binary_bytes){0};
}
