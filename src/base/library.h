/* The optional libraries, which tare loads only when it needs them. */
#pragma once

/* Loads the copy that this tare carries, or else the system's. `folder` is where the build saw it,
 * or NULL. On failure the result is NULL, and dlerror says why. */
void *library_open(const char *name, const char *folder);
