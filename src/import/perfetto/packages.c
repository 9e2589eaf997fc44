/* PackagesList, and which package a process or a file belongs to. */
#include "base/text.h"
#include "import/perfetto/payloads.h"
#include "import/resources.h"

struct packages {
    struct pf_trace *trace;
    struct map seen_names, name_by_uid;
};

static void *open_packages(struct pf_trace *trace)
{
    struct packages *packages = NEW(struct packages);
    packages->trace = trace;
    return packages;
}

static void close_packages(void *state)
{
    struct packages *packages = state;
    map_free(&packages->seen_names);
    map_free(&packages->name_by_uid);
    free(packages);
}

static bool add_package(struct packages *packages, struct cursor message)
{
    enum { NAME = 1, UID, DEBUGGABLE, PROFILEABLE, VERSION_CODE, FIELDS };
    struct proto_field fields[FIELDS];
    if (!proto_read_fields(message, fields, FIELDS))
        return false;
    const char *name = pf_text(packages->trace, &fields[NAME]);
    bool is_new;
    map_insert(&packages->seen_names, (uintptr_t)name, &is_new);
    if (!is_new)
        return true;
    union map_value *of_uid = map_insert(&packages->name_by_uid, fields[UID].value, &is_new);
    if (is_new)
        of_uid->pointer = (void *)name;
    struct catalog *catalog = pf_job(packages->trace)->catalog;
    catalog_add_row(catalog, import_add_android_package_sql,
                    VALUES(id_value(catalog_source_id(catalog)), text_value(name),
                           pf_number(&fields[UID]), number_value(fields[DEBUGGABLE].value != 0),
                           number_value(fields[PROFILEABLE].value != 0),
                           pf_number(&fields[VERSION_CODE])));
    return true;
}

static struct error *read_packages(void *state, struct pf_packet *packet)
{
    enum { PACKAGES = 1 };
    PROTO_EACH (field, &packet->payload) {
        if (field.number == PACKAGES && !add_package(state, proto_message(&field)))
            cursor_fail(&packet->payload);
    }
    return NULL;
}

const struct pf_handler pf_package_handler = {
    .fields = {PF_PACKAGES_LIST},
    .open = open_packages,
    .read = read_packages,
    .close = close_packages,
};

const char *pf_package_of_process(struct pf_trace *trace, uint32_t pid)
{
    enum { UIDS_OF_A_USER = 100000 };
    const struct packages *packages = pf_handler_state(trace, &pf_package_handler);
    int64_t uid = pf_process_uid(trace, pid);
    if (!packages || uid == NO_NUMBER)
        return NULL;
    return map_pointer(&packages->name_by_uid, (uint64_t)uid % UIDS_OF_A_USER);
}

/* Those whose path does not name them. */
static const char *system_package(const char *location)
{
    static const struct {
        const char *path, *package;
    } apps[] = {
        {"/system_ext/priv-app/SystemUIGoogle/", "com.android.systemui"},
        {"/system_ext/priv-app/NexusLauncherRelease/", "com.google.android.apps.nexuslauncher"},
        {"/product/priv-app/Phonesky/", "com.android.vending"},
        {"/product/priv-app/PrebuiltGmsCore/", "com.google.android.gms"},
        {"/product/priv-app/Velvet/", "com.google.android.googlequicksearchbox"},
        {"/product/priv-app/WellbeingPrebuilt/", "com.google.android.apps.wellbeing"},
        {"/product/app/LatinIMEGooglePrebuilt/", "com.google.android.inputmethod.latin"},
        {"/product/app/Maps/", "com.google.android.apps.maps"},
        {"/product/app/Photos/", "com.google.android.apps.photos"},
        {"/product/app/PrebuiltBugle/", "com.google.android.apps.messaging"},
        {"/product/app/PrebuiltGmail/", "com.google.android.gm"},
    };
    for (size_t i = 0; i < COUNT_OF(apps); i++) {
        if (text_after(location, apps[i].path))
            return apps[i].package;
    }
    return strstr(location, "MatchMaker") ? "com.google.android.as" : NULL;
}

/* "PACKAGE-SUFFIX/..." */
static const char *package_of_folder(struct pf_trace *trace, const char *folder)
{
    size_t length = strcspn(folder, "-/");
    if (folder[length] != '-' || !strchr(folder, '/') || text_after(folder, "~~"))
        return NULL;
    return pf_keep(trace, folder, length);
}

const char *pf_package_of_location(struct pf_trace *trace, const char *location)
{
    static const char extracted[] = "dex extracted in memory from ";
    if (!location)
        return NULL;
    const char *origin = strstr(location, extracted);
    if (origin)
        location = origin + strlen(extracted);
    const char *package = system_package(location);
    if (package)
        return pf_keep(trace, package, strlen(package));
    const char *folder = text_after(location, "/data/app/");
    const char *slash = folder ? strchr(folder, '/') : NULL;
    if (!slash)
        return NULL;
    package = package_of_folder(trace, slash + 1);
    return package ? package : package_of_folder(trace, folder);
}
