#include "bench/database/mariadb.h"

#ifndef TARE_HAS_MARIADB

struct error *mariadb_load(void)
{
    return error_new("this tare was built without libmariadb, so it cannot reach a server: install "
                     "its headers and build again, or give --db a file");
}

#else

#include "base/library.h"

#include <dlfcn.h>
#include <signal.h>

struct mariadb mariadb;

#define FIND(name) has_all = has_all && (mariadb.name = (__typeof__(name) *)dlsym(library, #name));

struct error *mariadb_load(void)
{
    static bool is_loaded;
    if (is_loaded)
        return NULL;
    void *library = library_open("libmariadb.so.3", TARE_MARIADB_FOLDER);
    bool has_all = library;
    MARIADB_FUNCTIONS(FIND)
    if (!has_all)
        return error_new("cannot load MariaDB's client library: %s", dlerror());

    /* It may ignore SIGPIPE as it starts, which the timed commands would inherit. */
    struct sigaction disposition;
    sigaction(SIGPIPE, NULL, &disposition);
    is_loaded = mariadb.mysql_server_init(0, NULL, NULL) == 0;
    sigaction(SIGPIPE, &disposition, NULL);
    return is_loaded ? NULL : error_new("MariaDB's client library does not start");
}

#endif
