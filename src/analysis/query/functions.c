#include "analysis/query/functions.h"

#include "analysis/flamegraph/module.h"
#include "analysis/query/extract_arg.h"

static const struct {
    const char *name;
    const sqlite3_module *module;
} functions[] = {
    {"experimental_flamegraph", &flamegraph_module},
    {"experimental_flamegraph_nodes", &flamegraph_module},
};

struct error *sql_functions_register(sqlite3 *db)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (sqlite3_create_module(db, functions[i].name, functions[i].module, NULL) != SQLITE_OK)
            return sql_error(db);
    }
    int status =
        sqlite3_create_function(db, "extract_arg", 2, SQLITE_UTF8, NULL, extract_arg, NULL, NULL);
    return status == SQLITE_OK ? NULL : sql_error(db);
}
