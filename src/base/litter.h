/* Files that must not outlast tare. They are removed if a signal or a lack of memory ends it. */
#pragma once

/* Call it before the file is made. It takes over the signals that would end tare unannounced. */
void litter_add(const char *path);
/* Removes the file, if it is there, and forgets it. */
void litter_remove(const char *path);
/* Removes them all. Safe in a signal handler. */
void litter_sweep(void);
