/* Answers the requests on stdin, one to a line, from one source of symbols:
 *
 *   symbols_driver elf FILE [fd=none] [id=ID] [root=DIR] [folder=DIR] [debug=FILE]     ADDRESS
 *   symbols_driver kernel FILE                                                         ADDRESS
 *   symbols_driver map|dump FILE                            ADDRESS TIME, or "refresh" TIME
 *   symbols_driver go FILE                                                             ADDRESS
 *   symbols_driver demangle -                                                          NAME
 *
 * An answer is a line of tab-separated fields: a remark, the linkage name, start and size, and then
 * the name, file and line of each function. It is empty if nothing is known. */
#include "base/file.h"
#include "symbols/demangle.h"
#include "symbols/go_table.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"
#include "symbols/symbolizer.h"

#include <fcntl.h>
#include <inttypes.h>

static char line[64 * 1024];

static bool next_request(uint64_t *address)
{
    if (!fgets(line, sizeof line, stdin))
        return false;
    line[strcspn(line, "\n")] = '\0';
    *address = strtoull(line, NULL, 16);
    return true;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void answer(bool found, const char *remark, const struct symbol_info *info)
{
    if (found) {
        printf("%s\t%s\t%" PRIu64 "\t%" PRIu64, or_empty(remark), or_empty(info->linkage_name),
               info->function_start, info->function_size);
        for (size_t i = 0; i < info->function_count; i++)
            printf("\t%s\t%s\t%" PRIu32, or_empty(info->functions[i].name),
                   or_empty(info->functions[i].file), info->functions[i].line);
    }
    putchar('\n');
}

static const char *option(char **options, const char *prefix)
{
    for (; *options; options++)
        if (strncmp(*options, prefix, strlen(prefix)) == 0)
            return *options + strlen(prefix);
    return NULL;
}

static struct error *serve_elf(const char *path, char **options)
{
    const char *root = option(options, "root=");
    AUTO_CLOSE int root_fd = root ? open(root, O_PATH) : -1;
    AUTO_FREE char *real_path = mem_printf("%s%s", or_empty(root), path);
    AUTO_CLOSE int fd = option(options, "fd=none") ? -1 : file_open_regular(real_path);
    struct symbolizer_request request = {.fd = fd,
                                         .path = path,
                                         .build_id = or_empty(option(options, "id=")),
                                         .root_fd = root_fd,
                                         .debug_folders =
                                             (const char *[]){option(options, "folder="), NULL},
                                         .debug_file = option(options, "debug=")};
    struct symbolizer *symbolizer;
    TRY(symbolizer_open(&request, &symbolizer));
    struct symbol_info info;
    for (uint64_t address; next_request(&address);)
        answer(symbolizer_lookup(symbolizer, address, &info), NULL, &info);
    fputs(or_empty(symbolizer_complaint(symbolizer)), stderr);
    symbolizer_close(symbolizer);
    return NULL;
}

static struct error *serve_kernel(const char *path)
{
    struct kernel_symbols *symbols;
    TRY(kernel_symbols_open(path, &symbols));
    for (uint64_t address; next_request(&address);) {
        struct symbol_info info;
        const char *module = NULL;
        bool found = kernel_symbols_lookup(symbols, address, &info, &module);
        answer(found, module, &info);
    }
    kernel_symbols_close(symbols);
    return NULL;
}

static struct error *serve_jit(const char *path, enum jit_format format)
{
    struct jit_symbols *symbols = jit_symbols_new();
    jit_symbols_add_file(symbols, format, file_open_regular(path), path);
    jit_symbols_refresh(symbols, 0);
    for (uint64_t address; next_request(&address);) {
        const char *space = strchr(line, ' ');
        int64_t time = space ? strtoll(space, NULL, 10) : INT64_MAX;
        if (strncmp(line, "refresh", 7) == 0) {
            jit_symbols_refresh(symbols, time);
            answer(false, NULL, NULL);
            continue;
        }
        struct symbol_info info;
        uint64_t id = 0;
        bool found = jit_symbols_lookup(symbols, address, time, &info, &id);
        AUTO_FREE char *remark = mem_printf("%" PRIu64, id);
        answer(found, remark, &info);
    }
    fputs(or_empty(jit_symbols_complaint(symbols)), stderr);
    jit_symbols_free(symbols);
    return NULL;
}

static struct error *serve_go_frames(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(path);
    AUTO(binary_close) struct binary binary;
    TRY(binary_open(fd, path, &binary));
    struct go_table *table = go_table_open(&binary);
    if (!table)
        return error_new("%s has no Go table", path);
    for (uint64_t address; next_request(&address);) {
        struct go_frame frame = {0};
        bool found = go_table_frame(table, address, &frame);
        AUTO_FREE char *remark =
            mem_printf("%" PRIu32 "%s%s", frame.sp_delta, frame.is_top_frame ? " top" : "",
                       frame.writes_sp ? " writes" : "");
        answer(found, remark,
               &(struct symbol_info){.function_start = frame.function_start,
                                     .function_size = frame.function_size});
    }
    go_table_close(table);
    return NULL;
}

static struct error *serve_names(void)
{
    AUTO(arena_free) struct arena arena = {0};
    for (uint64_t unused; next_request(&unused);)
        puts(demangle_name(&arena, line));
    return NULL;
}

static struct error *serve(const char *kind, const char *path, char **options)
{
    if (strcmp(kind, "elf") == 0)
        return serve_elf(path, options);
    if (strcmp(kind, "kernel") == 0)
        return serve_kernel(path);
    if (strcmp(kind, "go") == 0)
        return serve_go_frames(path);
    if (strcmp(kind, "demangle") == 0)
        return serve_names();
    return serve_jit(path, strcmp(kind, "map") == 0 ? JIT_PERF_MAP : JIT_DUMP);
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    if (option(arguments + 3, "flush"))
        setvbuf(stdout, NULL, _IOLBF, 0);
    struct error *error = serve(arguments[1], arguments[2], arguments + 3);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n", error->message);
    error_free(error);
    return 3; /* the sanitizers exit with 1 */
}
