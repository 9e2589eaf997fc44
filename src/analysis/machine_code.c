#include "analysis/machine_code.h"

#include <unistd.h>

enum { LONGEST_INSTRUCTION = 15 };

struct error *machine_code_open(sqlite3 *db, int64_t mapping, const char *const *folders,
                                bool intel_syntax, struct machine_code *code)
{
    AUTO_FINALIZE sqlite3_stmt *row = NULL;
    bool exists;
    TRY(sql_prepare(db, "SELECT path, build_id, file_size, file_mtime_ns FROM mapping WHERE id = ?",
                    &row));
    sqlite3_bind_int64(row, 1, mapping);
    TRY(sql_step(row, &exists));
    const char *path = exists ? sql_column_text(row, 0) : NULL;
    if (!path || path[0] == '[')
        return error_new("its code is in no file");
    const char *build_id = sql_column_text(row, 1);
    struct binary_identity identity = {path, build_id ? build_id : "",
                                       (uint64_t)sqlite3_column_int64(row, 2),
                                       sqlite3_column_int64(row, 3)};
    TRY(binary_find(&identity, folders, &code->fd));
    code->has_file = true;
    TRY(binary_open(code->fd, path, &code->binary));
    TRY(disassembler_open(code->binary.machine, intel_syntax, &code->disassembler));

    struct symbolizer_request request = {
        .fd = code->fd,
        .path = path,
        .build_id = identity.build_id,
        .root_fd = -1,
        .debug_folders = folders,
    };
    struct error *error = symbolizer_open(&request, &code->symbolizer);
    if (error)
        code->symbolizer = NULL;
    error_free(error);
    return NULL;
}

void machine_code_close(struct machine_code *code)
{
    if (code->symbolizer)
        symbolizer_close(code->symbolizer);
    disassembler_close(code->disassembler);
    if (code->has_file) {
        binary_close(&code->binary);
        close(code->fd);
    }
    *code = (struct machine_code){0};
}

static bool look_up(struct machine_code *code, uint64_t address, struct symbol_info *info)
{
    return code->symbolizer && symbolizer_lookup(code->symbolizer, address, info);
}

static void name_target(struct machine_code *code, struct instruction *instruction)
{
    struct symbol_info info;
    if (!look_up(code, instruction->target, &info) || info.function_start != instruction->target)
        return;
    const char *name = info.function_count ? info.functions[info.function_count - 1].name : NULL;
    name = name ? name : info.linkage_name;
    size_t length = strlen(instruction->text);
    if (name)
        snprintf(instruction->text + length, sizeof instruction->text - length, " <%s>", name);
}

bool machine_code_decode(struct machine_code *code, uint64_t address, uint64_t limit,
                         struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = binary_read(&code->binary, address, bytes, LEAST(sizeof bytes, limit - address));
    if (size == 0)
        return false;
    disassembler_decode(code->disassembler, bytes, size, address, instruction);
    if (instruction->target)
        name_target(code, instruction);
    return true;
}

bool machine_code_line(struct machine_code *code, uint64_t address, const char *function,
                       struct source_function *line)
{
    struct symbol_info info;
    *line = (struct source_function){0};
    if (!look_up(code, address, &info))
        return false;
    for (size_t i = 0; i < info.function_count; i++) {
        *line = info.functions[i];
        if (line->name && strcmp(line->name, function) == 0)
            return true;
    }
    return false;
}
