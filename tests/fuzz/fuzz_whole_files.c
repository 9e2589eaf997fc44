/* The whole way of a file: its import, what is derived from it, and every view and export. It is
 * slow and gets nowhere without seeds, but it alone reaches Ascend's databases and damaged
 * profiles. */
#include "fuzz/fuzz_file.h"
#include "fuzz/fuzz_views.h"
#include "import/import.h"

static struct error *show_all(char *path)
{
    sqlite3 *db = NULL;
    TRY(import_open(&path, 1, IMPORT_FOR_SQL, &db));
    AUTO(snapshot_close) struct snapshot snapshot = {0};
    TRY(snapshot_adopt(db, &snapshot));

    AUTO(request_free) struct request request = request_new();
    request.function = "main";
    AUTO_FCLOSE FILE *out = fopen("/dev/null", "w");
    struct printer printer = {.out = out, .format = PRINT_TEXT};
    fuzz_views(&snapshot, &request, &printer);
    printer_finish(&printer);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
    error_free(show_all(path));
    return 0;
}
