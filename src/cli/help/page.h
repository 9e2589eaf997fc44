/* What help says, made from the table of commands. A layout decides how it looks. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

#define TARE_SUMMARY "show where a program's time and memory go, and what speeding it up would gain"

struct page;

/* Texts are plain. A heading comes before each list, and before the usage and the description. */
struct layout {
    void (*heading)(struct page *page, const char *title);
    void (*usage)(struct page *page, const char *command, const char *form);
    void (*paragraph)(struct page *page, const char *text);
    void (*entry)(struct page *page, const char *term, const char *help);
    void (*example)(struct page *page, const struct example *example);
    const char *usage_title;
    const char *description_title; /* may be NULL */
};

struct page {
    const struct layout *layout;
    FILE *out;
    unsigned items; /* that were written since the last heading */
};

void page_heading(struct page *page, const char *title);
void page_entry(struct page *page, const char *term, const char *help);

/* The usage of tare itself, its commands, and first examples. */
void page_overview(struct page *page);
/* What holds for all commands: input and output, exit statuses, variables and files. */
void page_conventions(struct page *page);
/* All but its summary. */
void page_command(struct page *page, const struct command *command);

/* A summary as a sentence. The caller frees it. */
char *page_sentence(const char *summary);
