/* Runs during the build: writes the bytes of an empty profile, as a C initializer, to a file. */
#include "store/format.h"

int main(int count, char **words)
{
    AUTO_DATABASE sqlite3 *db = NULL;
    if (count != 2 || sqlite3_open(":memory:", &db) != SQLITE_OK)
        return 1;
    struct error *error = format_upgrade(db, &current_format, 0);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        error_free(error);
        return 1;
    }
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(db, "main", &size, 0);
    FILE *out = bytes ? fopen(words[1], "w") : NULL;
    /* Most of them are zeroes. */
    for (sqlite3_int64 i = 0; out && i < size; i++) {
        if (bytes[i] || i == size - 1)
            fprintf(out, "[%lld] = %u,\n", i, bytes[i]);
    }
    sqlite3_free(bytes);
    return !out || fclose(out) != 0;
}
