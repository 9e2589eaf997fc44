/* Perfetto's SQL function extract_arg(arg_set_id, key). */
#pragma once

#include <sqlite3.h>

void extract_arg(sqlite3_context *call, int count, sqlite3_value **arguments);
