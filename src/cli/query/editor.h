/* Reads lines from the terminal: with editing and history where libedit is installed. */
#pragma once

#include <stdbool.h>

struct editor;

struct editor *editor_open(void);
void editor_close(struct editor *editor);

/* The line with its ending, until the next call. NULL at the end of input or after a signal. */
const char *editor_read(struct editor *editor, const char *prompt);
void editor_remember(struct editor *editor, const char *entry);
