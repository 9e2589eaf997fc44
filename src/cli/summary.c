#include "cli/summary.h"

#include "store/reader.h"

struct error *summary_print_file(const char *path, FILE *out)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    int64_t samples = 0;
    TRY(profile_open(path, &db));
    TRY(sql_integer(db, "SELECT sum(samples) FROM thread_total", &samples));
    fprintf(out, "%s holds %lld samples\n", path, (long long)samples);
    return NULL;
}
