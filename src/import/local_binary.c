#include "import/local_binary.h"

#include "base/clock.h"
#include "base/file.h"
#include "stacks/naming.h"
#include "symbols/binary.h"

#include <sys/stat.h>

/* Where linkers put an executable that cannot be moved. */
enum { FIXED_EXECUTABLE_START = 0x400000 };

static bool is_same_file(const struct binary *binary, const struct foreign_mapping *mapping)
{
    struct stat status;
    if (*mapping->build_id)
        return strcmp(binary->build_id, mapping->build_id) == 0;
    return fstat(binary->fd, &status) == 0 && status.st_ino == mapping->inode;
}

static void look_for_file(struct local_binary *local, const struct foreign_mapping *mapping)
{
    if (mapping->path[0] != '/' || (!*mapping->build_id && !mapping->inode))
        return;
    AUTO(binary_close) struct binary binary;
    const struct binary_segment *segment =
        binary_try_path(mapping->path, &binary) && is_same_file(&binary, mapping)
            ? binary_mapped_segment(&binary, mapping->offset, mapping->end - mapping->start)
            : NULL;
    if (!segment)
        return;
    local->is_here = true;
    local->row.build_id = local->found_build_id = mem_strdup(binary.build_id);
    local->row.load_bias = segment->address - segment->offset;
    local->row.file_size = (int64_t)binary.file_size;
    local->row.file_mtime_ns = binary.mtime_ns;
}

struct local_binary local_binary_open(struct import_frames *frames,
                                      const struct foreign_mapping *mapping)
{
    uint64_t file_start = mapping->start - mapping->offset;
    struct local_binary local = {
        .row = {.path = mapping->path,
                .build_id = mapping->build_id,
                .exact_offset = mapping->offset,
                .start = mapping->start,
                .end = mapping->end,
                .load_bias = file_start == FIXED_EXECUTABLE_START ? file_start : 0,
                .file_size = NO_NUMBER,
                .file_mtime_ns = NO_NUMBER},
    };
    look_for_file(&local, mapping);
    local.shift = file_start - local.row.load_bias;
    local.mapping_id = frames_mapping(frames, local.row);
    return local;
}

void local_binary_close(struct local_binary *binary)
{
    symbolizer_close(TAKE(binary->symbolizer));
    free(TAKE(binary->found_build_id));
}

static struct symbolizer *symbolizer_of(struct local_binary *binary)
{
    if (binary->is_here && !binary->has_tried_symbols) {
        binary->has_tried_symbols = true;
        AUTO_CLOSE int fd = file_open_regular(binary->row.path);
        struct symbolizer_request request = {fd, binary->row.path, binary->row.build_id,
                                             .root_fd = -1};
        error_free(symbolizer_open(&request, &binary->symbolizer));
    }
    return binary->symbolizer;
}

uint32_t local_binary_frame(struct local_binary *binary, struct import_frames *frames,
                            uint64_t address, const char **function)
{
    struct named_frame frame = {binary->mapping_id, .rel_pc = address - binary->shift};
    uint32_t id = frames_intern(frames, &frame);
    struct symbolizer *symbolizer = symbolizer_of(binary);
    struct symbol_info info;
    *function = NULL;
    if (symbolizer && symbolizer_lookup(symbolizer, frame.rel_pc, &info)) {
        naming_add(catalog_batch(frames->catalog), id, &info);
        const char *own = info.function_count ? info.functions[info.function_count - 1].name : NULL;
        *function = own ? own : info.linkage_name;
    }
    return id;
}
