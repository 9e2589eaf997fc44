/* Gathers the next few files on threads while one is written. Internal to import. */
#pragma once

#include "import/source.h"

/* Adds a source for each file, in their order. */
MUST_CHECK struct error *import_reading_ahead(const path_list *paths, sqlite3 *db);
