#include "probes/cuda/library.h"

#include "probes/plugin.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TARE_CUPTI_HEADERS
#define TARE_CUPTI_HEADERS "/usr/local/cuda/include"
#endif

/* The releases in which the members of the records that activity.c reads have the same places. The
 * first counts as cuptiGetVersion() does, and is CUDA 11.8. */
enum { OLDEST_VERSION = 18, OLDEST_MAJOR = 11, NEWEST_MAJOR = 13 };
enum { VERSIONS_IN_A_MAJOR = 10000, DRIVER_VERSIONS_IN_A_MAJOR = 1000 };

/* What the process has loaded says where its CUPTI is. */
struct survey {
    char cupti[PATH_MAX];
    int cupti_count;
    char runtime_folder[PATH_MAX];
    int runtime_major;
    char python_packages[PATH_MAX];
};

struct library library;

/* Of "libcupti.so.12", or 0. The file itself is named by a year, as in "libcupti.so.2025.1.0". */
static int major_in(const char *path)
{
    const char *file = strrchr(path, '/');
    const char *ending = strstr(file ? file : path, ".so.");
    long major = ending ? strtol(ending + strlen(".so."), NULL, 10) : 0;
    return major > 0 && major < 100 ? (int)major : 0;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int survey_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct survey *survey = context;
    const char *path = object->dlpi_name;
    const char *file = path ? strrchr(path, '/') : NULL;
    if (!file)
        return 0;
    /* A wheel may have put a hash after the name. */
    if ((starts_with(file, "/libcupti.") || starts_with(file, "/libcupti-")) &&
        survey->cupti_count++ == 0)
        snprintf(survey->cupti, PATH_MAX, "%s", path);
    if (starts_with(file, "/libcudart") && !survey->runtime_major) {
        snprintf(survey->runtime_folder, PATH_MAX, "%.*s", (int)(file - path), path);
        survey->runtime_major = major_in(path);
    }
    const char *packages = strstr(path, "-packages/");
    if (packages && !survey->python_packages[0])
        snprintf(survey->python_packages, PATH_MAX, "%.*s-packages", (int)(packages - path), path);
    return 0;
}

/* Without a folder, the loader searches. */
static void *open_in(const char *folder, const char *below, int major)
{
    char path[2 * PATH_MAX];
    const char *version = major == OLDEST_MAJOR ? ".8" : "";
    snprintf(path, sizeof path, "%s%slibcupti.so.%d%s", folder, below, major, version);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* pip's copy comes first: a package that is imported later gets whichever is loaded by then. */
static void *open_major(const struct survey *survey, int major)
{
    char wheel[32];
    snprintf(wheel, sizeof wheel, "/nvidia/cu%d/lib/", major);
    const char *home = getenv("CUDA_HOME");
    const struct {
        const char *folder, *below;
    } places[] = {
        {survey->python_packages, wheel},
        {survey->python_packages, "/nvidia/cuda_cupti/lib/"},
        {survey->runtime_folder, "/"},
        {survey->runtime_folder, "/../extras/CUPTI/lib64/"},
        {survey->runtime_folder, "/../../../extras/CUPTI/lib64/"},
        {"", ""},
        {home, "/lib64/"},
        {home, "/extras/CUPTI/lib64/"},
        {"/usr/local/cuda", "/lib64/"},
        {"/usr/local/cuda", "/extras/CUPTI/lib64/"},
        {TARE_CUPTI_HEADERS, "/../lib64/"},
        {TARE_CUPTI_HEADERS, "/../lib/"},
    };
    void *cupti = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !cupti; i++) {
        if (places[i].folder && (places[i].folder[0] || !places[i].below[0]))
            cupti = open_in(places[i].folder, places[i].below, major);
    }
    return cupti;
}

static void *open_named(const char *path, int flags, int driver_major)
{
    /* Some releases crash in any call if they cannot reach the driver. */
    if (major_in(path) > driver_major) {
        plugin_note("CUDA was not traced: %s needs a newer driver than this one, which is for "
                    "CUDA %d.",
                    path, driver_major);
        return NULL;
    }
    void *cupti = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
    if (!cupti)
        plugin_note("CUDA was not traced: cannot load %s.", dlerror());
    return cupti;
}

static void *open_cupti(int driver_major)
{
    static struct survey survey;
    dl_iterate_phdr(survey_object, &survey);
    library.is_the_programs = survey.cupti_count == 1;
    if (survey.cupti_count > 0)
        return open_named(survey.cupti, RTLD_NOLOAD, driver_major);
    const char *chosen = getenv("TARE_CUPTI");
    if (chosen && chosen[0])
        return open_named(chosen, 0, driver_major);

    int newest = driver_major < NEWEST_MAJOR ? driver_major : NEWEST_MAJOR;
    int wanted =
        survey.runtime_major && survey.runtime_major < newest ? survey.runtime_major : newest;
    void *cupti = open_major(&survey, wanted);
    for (int major = newest; major >= OLDEST_MAJOR && !cupti; major--)
        cupti = major == wanted ? NULL : open_major(&survey, major);
    if (!cupti)
        plugin_note("CUDA was not traced: there is no libcupti.so.%d. Install CUPTI, or set "
                    "TARE_CUPTI to that file.",
                    wanted);
    return cupti;
}

/* Each gives the name of a function that is missing, or NULL. */
#define FIND(name)                                                                                 \
    library.name = (__typeof__(name) *)dlsym(handle, #name);                                       \
    missing = library.name ? missing : #name;

static const char *find_driver_functions(void *handle)
{
    const char *missing = NULL;
    DRIVER_FUNCTIONS(FIND)
    return missing;
}

static const char *find_cupti_functions(void *handle)
{
    const char *missing = NULL;
    CUPTI_FUNCTIONS(FIND)
    return missing;
}

/* 0 without a driver that works. This call needs no cuInit, which is still under way. */
static int open_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int version = 0;
    if (!driver || find_driver_functions(driver) ||
        library.cuDriverGetVersion(&version) != CUDA_SUCCESS)
        return 0;
    return version / DRIVER_VERSIONS_IN_A_MAJOR;
}

static bool check_cupti(void)
{
    const char *missing = find_cupti_functions(library.cupti);
    if (missing) {
        plugin_note("CUDA was not traced: its CUPTI has no %s.", missing);
        return false;
    }
    uint32_t version = 0;
    library.cuptiGetVersion(&version);
    if (version < OLDEST_VERSION || version / VERSIONS_IN_A_MAJOR > NEWEST_MAJOR) {
        plugin_note("CUDA was not traced: its CUPTI has version %u, and tare reads those of CUDA "
                    "11.8 to %d.",
                    version, NEWEST_MAJOR);
        return false;
    }
    return true;
}

/* Its frames would stand between each launch and its kernel. */
static int hide_cupti(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)library.cuptiSubscribe - start < segment->p_memsz)
            plugin_hide("cupti", (const void *)start, (const void *)(start + segment->p_memsz));
    }
    return 0;
}

bool library_open(void)
{
    int driver_major = open_driver();
    if (driver_major == 0)
        plugin_note("CUDA was not traced: libcuda.so.1 is no working NVIDIA driver.");
    else
        library.cupti = open_cupti(driver_major);
    bool is_usable = library.cupti && check_cupti();
    if (is_usable)
        dl_iterate_phdr(hide_cupti, NULL);
    dlerror(); /* the failures of the search are not the program's */
    return is_usable;
}

const char *library_result_name(CUptiResult result)
{
    const char *name = NULL;
    library.cuptiGetResultString(result, &name);
    return name ? name : "an unknown error";
}
