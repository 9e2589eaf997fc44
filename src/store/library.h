/* SQLite's settings for the whole process. */
#pragma once

/* Call it before any other use of SQLite. */
void store_configure_sqlite(void);
