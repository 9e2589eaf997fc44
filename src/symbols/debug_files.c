#include "symbols/debug_files.h"

#include "base/cursor.h"
#include "base/file.h"
#include "symbols/section.h"

#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK = 64 * 1024,
    MINI_DEBUG_INFO_LIMIT = 256 * 1024 * 1024,
};

typedef VECTOR(const char *) path_list;

struct elf_file *elf_file_adopt(int fd, const char *path)
{
    if (fd < 0)
        return NULL;
    struct elf_file *file = NEW(struct elf_file);
    struct error *error = binary_open(fd, path, &file->binary);
    if (error) {
        error_free(error);
        close(fd);
        free(file);
        return NULL;
    }
    file->binary.owns_fd = true;
    file->path = mem_strdup(path);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    binary_close(&file->binary);
    free(file->path);
    free(file);
}

/* Formats a string that lasts as long as the search. */
__attribute__((format(printf, 2, 3))) static const char *keep(struct debug_search *search,
                                                              const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    return arena_strdup(&search->arena, text);
}

void debug_search_complain(struct debug_search *search, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    if (!search->complaint)
        search->complaint = arena_strdup(&search->arena, text);
}

static const char *folder_of(struct debug_search *search, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(&search->arena, path, (size_t)(slash - path)) : ".";
}

void debug_search_init(struct debug_search *search, const struct symbolizer_request *request)
{
    *search = (struct debug_search){0};
    search->root_fd = request->root_fd < 0 ? -1 : fcntl(request->root_fd, F_DUPFD_CLOEXEC, 0);
    search->path = arena_strdup(&search->arena, request->path ? request->path : "");
    search->folder = folder_of(search, search->path);
    for (const char *const *folder = request->debug_folders; folder && *folder; folder++)
        vector_push(&search->folders, arena_strdup(&search->arena, *folder));
    vector_push(&search->folders, "/usr/lib/debug");
}

void debug_search_free(struct debug_search *search)
{
    cleanup_descriptor(&search->root_fd);
    vector_free(&search->folders);
    arena_free(&search->arena);
}

bool binary_has_dwarf(const struct binary *binary)
{
    return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info");
}

struct elf_file *find_elf_file(struct debug_search *search, const char *const *paths,
                               bool (*accepts)(const struct elf_file *, void *), void *context)
{
    for (; *paths; paths++) {
        for (int in_root = search->root_fd >= 0; in_root >= 0; in_root--) {
            AUTO_FREE char *path = in_root
                                       ? mem_printf("/proc/self/fd/%d/%s", search->root_fd, *paths)
                                       : mem_strdup(*paths);
            struct elf_file *file = elf_file_adopt(file_open_regular(path), *paths);
            if (file && accepts(file, context))
                return file;
            elf_file_close(file);
        }
    }
    return NULL;
}

static void add_build_id_paths(struct debug_search *search, const char *id, path_list *paths)
{
    if (strlen(id) <= 2)
        return;
    VECTOR_EACH (folder, &search->folders) {
        vector_push(paths, keep(search, "%s/.build-id/%.2s/%s.debug", *folder, id, id + 2));
        vector_push(paths, keep(search, "%s/%s/debuginfo", *folder, id));
    }
}

static void add_named_paths(struct debug_search *search, const char *name, path_list *paths)
{
    vector_push(paths, keep(search, "%s/%s", search->folder, name));
    vector_push(paths, keep(search, "%s/.debug/%s", search->folder, name));
    VECTOR_EACH (folder, &search->folders) {
        vector_push(paths, keep(search, "%s/%s/%s", *folder, search->folder, name));
        vector_push(paths, keep(search, "%s/%s", *folder, name));
    }
}

static bool has_checksum(const struct binary *binary, uint32_t wanted)
{
    AUTO_FREE uint8_t *block = mem_alloc(BLOCK, 1);
    uLong checksum = 0;
    for (uint64_t offset = 0; offset < binary->file_size; offset += BLOCK) {
        size_t size = binary->file_size - offset < BLOCK ? binary->file_size - offset : BLOCK;
        if (!file_read_at(binary->fd, offset, block, size))
            return false;
        checksum = crc32(checksum, block, (uInt)size);
    }
    return checksum == wanted;
}

struct wanted_debug_file {
    struct debug_search *search;
    const char *build_id;
    bool has_link;
    uint32_t checksum;
    bool needs_dwarf;
    bool saw_symbols_only;
    const char *other_build; /* the path of a file that was turned down */
};

static bool is_debug_file(const struct elf_file *file, void *context)
{
    struct wanted_debug_file *wanted = context;
    const struct binary *binary = &file->binary;
    bool has_dwarf = binary_has_dwarf(binary);
    if (!has_dwarf && !binary_section(binary, ".symtab"))
        return false;
    bool same = wanted->build_id[0] && binary->build_id[0]
                    ? strcmp(wanted->build_id, binary->build_id) == 0
                    : wanted->has_link && has_checksum(binary, wanted->checksum);
    if (!same)
        wanted->other_build = arena_strdup(&wanted->search->arena, file->path);
    wanted->saw_symbols_only |= same && !has_dwarf;
    return same && (has_dwarf || !wanted->needs_dwarf);
}

struct elf_file *find_debug_file(struct debug_search *search, const struct binary *binary,
                                 const char *build_id, const char *first_try)
{
    struct wanted_debug_file wanted = {.search = search, .build_id = build_id, .needs_dwarf = true};
    AUTO_VECTOR path_list paths = {0};
    if (first_try)
        vector_push(&paths, first_try);
    add_build_id_paths(search, build_id, &paths);

    AUTO(binary_bytes_free) struct binary_bytes link = {0};
    if (binary && binary_copy_section(binary, ".gnu_debuglink", &link)) {
        struct cursor cursor = cursor_over(link.bytes, link.size);
        const char *name = cursor_string(&cursor);
        cursor_skip(&cursor, -cursor.at % 4);
        wanted.checksum = cursor_u32(&cursor);
        wanted.has_link = !cursor.failed;
        add_named_paths(search, name, &paths);
    }
    if (build_id[0]) {
        const char *name = path_basename(search->path);
        add_named_paths(search, keep(search, "%s.debug", name), &paths);
        /* An unstripped copy in one of the user's folders. */
        for (size_t i = 0; i + 1 < search->folders.count; i++)
            vector_push(&paths, keep(search, "%s/%s", search->folders.items[i], name));
    }
    vector_push(&paths, NULL);

    struct elf_file *file = find_elf_file(search, paths.items, is_debug_file, &wanted);
    wanted.needs_dwarf = false;
    if (!file && wanted.saw_symbols_only)
        file = find_elf_file(search, paths.items, is_debug_file, &wanted);
    if (!file && wanted.other_build)
        debug_search_complain(search, "%s was not used: it belongs to another build of %s",
                              wanted.other_build, search->path);
    return file;
}

struct supplement_link {
    char path[PATH_MAX];
    char id[2 * BUILD_ID_MAX_BYTES + 1];
};

/* From GNU's section or the one of DWARF 5, which the supplement has too. */
static bool read_supplement_link(const struct binary *binary, struct supplement_link *link)
{
    AUTO(binary_bytes_free) struct binary_bytes section = {0};
    bool is_gnu = binary_copy_section(binary, ".gnu_debugaltlink", &section);
    if (!is_gnu && !binary_copy_section(binary, ".debug_sup", &section))
        return false;
    struct cursor cursor = cursor_over(section.bytes, section.size);
    cursor_skip(&cursor, is_gnu ? 0 : 3); /* the version, and whether this is the supplement */
    snprintf(link->path, sizeof link->path, "%s", cursor_string(&cursor));
    uint64_t size = is_gnu ? cursor_left(&cursor) : cursor_uleb(&cursor);
    link->id[0] = '\0';
    for (size_t i = 0; i < size && i < BUILD_ID_MAX_BYTES; i++)
        snprintf(link->id + 2 * i, 3, "%02x", cursor_u8(&cursor));
    return !cursor.failed;
}

static bool is_supplement(const struct elf_file *file, void *id)
{
    struct supplement_link own;
    return strcmp(file->binary.build_id, id) == 0 ||
           (binary_section(&file->binary, ".debug_sup") &&
            read_supplement_link(&file->binary, &own) && !own.path[0] && strcmp(own.id, id) == 0);
}

struct elf_file *find_supplement(struct debug_search *search, const struct elf_file *debug)
{
    struct supplement_link link;
    if (!read_supplement_link(&debug->binary, &link))
        return NULL;
    AUTO_VECTOR path_list paths = {0};
    const char *folder = folder_of(search, debug->path);
    if (link.path[0] == '/') {
        vector_push(&paths, link.path);
    } else {
        AUTO_FREE char *real = realpath(debug->path, NULL);
        vector_push(&paths,
                    keep(search, "%s/%s", real ? folder_of(search, real) : folder, link.path));
    }
    add_build_id_paths(search, link.id, &paths);
    vector_push(&paths,
                keep(search, "%s/../%s/debuginfo", folder, link.id)); /* debuginfod's cache */
    const char *shared = strstr(link.path, "/.dwz/");
    add_named_paths(search, shared ? shared + 1 : path_basename(link.path), &paths);
    vector_push(&paths, NULL);

    struct elf_file *file = find_elf_file(search, paths.items, is_supplement, link.id);
    if (!file)
        debug_search_complain(search,
                              "%s is missing, so some inlined functions of %s have no names",
                              link.path, search->path);
    return file;
}

static bool unpack_xz(const struct binary_bytes *packed, int fd)
{
    AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    AUTO_FREE uint8_t *block = mem_alloc(BLOCK, 1);
    lzma_ret result = lzma_stream_decoder(&stream, MINI_DEBUG_INFO_LIMIT, 0);
    stream.next_in = packed->bytes;
    stream.avail_in = packed->size;
    while (result == LZMA_OK && stream.total_out < MINI_DEBUG_INFO_LIMIT) {
        stream.next_out = block;
        stream.avail_out = BLOCK;
        result = lzma_code(&stream, LZMA_FINISH);
        size_t size = BLOCK - stream.avail_out;
        if (write(fd, block, size) != (ssize_t)size)
            return false;
    }
    return result == LZMA_STREAM_END;
}

struct elf_file *unpack_mini_debug_info(struct debug_search *search, const struct binary *binary)
{
    AUTO(binary_bytes_free) struct binary_bytes packed = {0};
    if (!binary_copy_section(binary, ".gnu_debugdata", &packed))
        return NULL;
    AUTO_CLOSE int fd = memfd_create("gnu_debugdata", MFD_CLOEXEC);
    struct elf_file *file = NULL;
    if (fd >= 0 && unpack_xz(&packed, fd))
        file = elf_file_adopt(take_descriptor(&fd), search->path);
    if (!file)
        debug_search_complain(search, "the .gnu_debugdata section of %s is corrupt", search->path);
    return file;
}
