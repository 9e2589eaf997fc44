/* Other tools' files in, a profile out. A format is told by content; "-" is standard input. */
#pragma once

#include "import/format.h"

/* Makes the profile at `output`, with a source for each file, also of those in a folder. After a
 * failure the file that was there is back. */
MUST_CHECK struct error *import_files(const char *output, char *const *paths, size_t count);

/* No view reads the stored replays, which would be a third of the time of a short trace. */
enum import_use { IMPORT_FOR_VIEWS, IMPORT_FOR_SQL };

/* As profile_open(), but whatever import_files() takes serves too, and a profile that is compressed
 * or piped: those are read into a temporary one that has no name. */
MUST_CHECK struct error *import_open(char *const *paths, size_t count, enum import_use use,
                                     sqlite3 **db);
