/* experimental_flamegraph as an eponymous virtual table. */
#pragma once

#include <sqlite3.h>

extern const sqlite3_module flamegraph_module;
