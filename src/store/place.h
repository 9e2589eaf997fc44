/* Who may have a profile's name, and how it passes from one file to the next. Internal to the
 * store. */
#pragma once

#include "base/error.h"

/* Whether `path` names the open file. */
bool place_holds(const char *path, int fd);

/* Makes sure that nobody is writing to the existing file `fd`, and that nobody starts. */
MUST_CHECK struct error *place_claim(const char *path, int fd);

/* Whether a profile could take the place now. */
MUST_CHECK struct error *place_check(const char *path);

/* Gives the file at `draft` the name `path` too, and keeps what was there as PATH.old. After a
 * failure that is back in its place. */
MUST_CHECK struct error *place_take(const char *path, const char *draft, bool *set_one_aside);

/* Makes the empty files of a log for the profile `fd`, before it asks for one. Else a reader could
 * make them first, and those of another user would keep the writer out. */
void place_reserve_log(const char *path, int fd);

/* Deletes those of them that have stayed empty. */
void place_release_log(const char *path);

/* Deletes the profile with its log, and brings back the one that was set aside for it. */
void place_give_back(const char *path, bool set_one_aside);
