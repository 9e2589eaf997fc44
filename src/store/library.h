/* SQLite's settings for the whole process. */
#pragma once

/* Call it before any other use of SQLite. */
void store_configure_sqlite(void);

/* Keeps errno for this thread's next sql_error(), if it is why a disk refused. SQLite itself
 * forgets it over a rollback or a second try. */
void sql_note_errno(void);
