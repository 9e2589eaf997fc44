#include "symbols/jit.h"

#include "symbols/jit/jit_file.h"

#include <sys/stat.h>

struct jit_symbols {
    VECTOR(struct jit_file) files;
    struct source_function function;
};

struct jit_symbols *jit_symbols_new(void)
{
    return NEW(struct jit_symbols);
}

void jit_symbols_free(struct jit_symbols *symbols)
{
    if (!symbols)
        return;
    VECTOR_EACH (file, &symbols->files)
        jit_file_close(file);
    vector_free(&symbols->files);
    free(symbols);
}

void jit_symbols_add_file(struct jit_symbols *symbols, enum jit_format format, int fd,
                          const char *name)
{
    vector_push(&symbols->files, (struct jit_file){.format = format,
                                                   .fd = fd,
                                                   .name = mem_strdup(name),
                                                   .untimed_since = INT64_MIN});
}

static void refresh_file(struct jit_file *file)
{
    struct stat status;
    if (fstat(file->fd, &status) != 0 || (uint64_t)status.st_size == file->size)
        return;
    if ((uint64_t)status.st_size < file->size) { /* it is being written anew */
        file->offset = file->line_number = 0;
        file->is_abandoned = file->is_in_long_line = false;
    }
    file->size = (uint64_t)status.st_size;
    if (file->format == JIT_PERF_MAP)
        perf_map_read(file);
    else
        jit_dump_read(file);
    vector_free(&file->window);
}

bool jit_symbols_refresh(struct jit_symbols *symbols, int64_t now)
{
    bool has_grown = false;
    VECTOR_EACH (file, &symbols->files) {
        size_t before = file->index.pieces.count;
        refresh_file(file);
        file->untimed_since = now + 1;
        has_grown |= file->index.pieces.count > before;
    }
    return has_grown;
}

static const struct jit_line *find_line(const struct jit_code *code, uint64_t offset)
{
    size_t index = BISECT(i, 1, code->line_count, code->lines[i].offset <= offset) - 1;
    return code->line_count ? &code->lines[index] : NULL;
}

/* Code that was there by then is best, and then that of a jitdump file, which has true times. */
static int rank_of(const struct jit_file *file, const struct jit_code *code, int64_t time)
{
    return 1 + 2 * (code->time <= time) + (file->format == JIT_DUMP);
}

bool jit_symbols_lookup(struct jit_symbols *symbols, uint64_t address, int64_t time,
                        struct symbol_info *info, uint64_t *code_id)
{
    const struct jit_code *code = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < symbols->files.count; i++) {
        const struct jit_file *file = &symbols->files.items[i];
        uint32_t number = code_index_find(&file->index, address, time);
        const struct jit_code *found = number ? &file->index.pieces.items[number - 1] : NULL;
        if (found && rank_of(file, found, time) >= best_rank) {
            code = found;
            best_rank = rank_of(file, found, time);
            *code_id = map_pair((uint32_t)i, number);
        }
    }
    if (!code)
        return false;
    const struct jit_line *line = find_line(code, address - code->start);
    symbols->function =
        (struct source_function){code->demangled, line ? line->file : NULL, line ? line->line : 0};
    *info = (struct symbol_info){.linkage_name = code->name,
                                 .function_start = code->start,
                                 .function_size = code->size,
                                 .functions = &symbols->function,
                                 .function_count = line || code->demangled != code->name};
    return true;
}

uint64_t jit_symbols_skipped(const struct jit_symbols *symbols)
{
    uint64_t skipped = 0;
    VECTOR_EACH (file, &symbols->files)
        skipped += file->skipped;
    return skipped;
}

const char *jit_symbols_complaint(const struct jit_symbols *symbols)
{
    VECTOR_EACH (file, &symbols->files)
        if (file->complaint)
            return file->complaint;
    return NULL;
}

void jit_symbols_forget_replaced(struct jit_symbols *symbols, int64_t time)
{
    VECTOR_EACH (file, &symbols->files)
        jit_file_forget_replaced(file, time);
}
