#include "base/library.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>

static void *open_in(const char *folder, const char *name)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    return dlopen(path, RTLD_LAZY);
}

#ifdef TARE_CARRIES_LIBRARIES

/* GnuTLS comes with libmicrohttpd. As it is loaded, it reads settings from the folder that it was
 * built for, unless this variable names others. */
static void *open_carried(const char *folder, const char *name)
{
    static const char variable[] = "GNUTLS_SYSTEM_PRIORITY_FILE";
    bool needs_it = starts_with(name, "libmicrohttpd") && !getenv(variable);
    if (needs_it)
        setenv(variable, "/etc/gnutls/config", 0);
    void *library = open_in(folder, name);
    if (needs_it)
        unsetenv(variable);
    return library;
}

/* Such a build travels, and on another machine anybody may own the folder that it saw. */
void *library_open(const char *name, const char *folder)
{
    (void)folder;
    AUTO_FREE char *binary = NULL;
    error_free(file_own_binary(&binary));
    AUTO_FREE char *own = binary ? path_in_own_folder(binary, "optional") : NULL;
    void *library = own ? open_carried(own, name) : NULL;
    return library ? library : dlopen(name, RTLD_LAZY);
}

#else

void *library_open(const char *name, const char *folder)
{
    void *library = dlopen(name, RTLD_LAZY);
    return library || !folder ? library : open_in(folder, name);
}

#endif
