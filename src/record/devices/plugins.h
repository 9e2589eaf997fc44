/* The plug-ins of --devices, and how each gets into the program. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "record/findings.h"
#include "store/catalog.h"

enum plugin_way {
    PLUGIN_FIRST_IN_LIST, /* before the user's entries, with a colon */
    PLUGIN_LAST_IN_LIST,
    PLUGIN_LAST_IF_SET, /* only if the user has such a list, which then overrides another */
    PLUGIN_SOLE, /* the runtime takes one tool, so the user's own is left alone, with a note */
};

/* A value for the folder that holds the plug-ins. */
#define PLUGIN_FOLDER "{folder}"

struct plugin_setting {
    const char *variable;
    enum plugin_way way;
    const char *value; /* NULL for the library's path */
};

struct plugin {
    const char *name;  /* it is libtare-NAME.so, and gives plugin_open() this */
    const char *title; /* of its runtime */
    uint32_t switches; /* it is left out unless one of these is on */
    struct plugin_setting settings[3];
    const char *headers; /* what to install so that it is built */
    const char *caveat;  /* for tare doctor; may be NULL */
    /* How the name of the runtime's library starts, and why the plug-in may stay silent all the
     * same. Both may be NULL. */
    const char *library, *why_silent;
    /* For one that is preloaded, and so is not free: whether the program may use the runtime. */
    bool (*may_serve)(const char *program);
    /* For the estimate of overhead: what it adds to a piece of work, beside telling of it. */
    int work_cycles;
};

/* NULL for a plug-in that has no row. */
const struct plugin *plugin_named(const char *name);
bool plugin_is_built(const struct plugin *plugin);

/* The one whose runtime that library is, or NULL. */
const struct plugin *plugin_of_library(const char *path);

/* All zeroes is an empty one. */
struct plugin_environment {
    VECTOR(char *) entries; /* ends with NULL */
    VECTOR(int) descriptors;
    struct arena arena;
};

/* A copy of `environment` that brings in each plug-in that is built and wanted. */
char **plugins_invite(struct plugin_environment *made, const char *program,
                      char *const *environment, uint32_t switches, struct catalog *catalog);
void plugin_environment_free(struct plugin_environment *made);

void plugins_examine(struct findings *findings);
