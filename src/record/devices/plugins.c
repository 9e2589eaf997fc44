#include "record/devices/plugins.h"

#include "base/file.h"
#include "record/host.h"
#include "record/link/link.h"
#include "symbols/section.h"
#include "wire/device_events.h"
#include "wire/environment.h"
#include "wire/text.h"

#include <unistd.h>

#define OF_A_DEVICE (WIRE_KERNELS | WIRE_COPIES | WIRE_ALLOCATIONS | WIRE_RUNTIME_CALLS)

static bool may_use_mpi(const char *program)
{
    if (host_has_mpi_launcher())
        return true;
    AUTO(binary_close) struct binary binary = {0};
    AUTO(binary_bytes_free) struct binary_bytes names = {0};
    return binary_try_path(program, &binary) && binary_copy_section(&binary, ".dynstr", &names) &&
           memmem(names.bytes, names.size, "libmpi", strlen("libmpi"));
}

static const struct plugin plugins[] = {
    {.name = "cuda",
     .title = "CUDA",
     .switches = OF_A_DEVICE | WIRE_COMMUNICATION | WIRE_COUNTERS,
     .settings = {{"CUDA_INJECTION64_PATH", PLUGIN_SOLE, NULL}},
     .headers = "the CUDA toolkit with CUPTI, 11.8 or later",
     .caveat = "it is untested on hardware"},
    {.name = "nvtx",
     .title = "NVTX",
     .switches = WIRE_MARKERS,
     .settings = {{"NVTX_INJECTION64_PATH", PLUGIN_SOLE, NULL}},
     .headers = "the CUDA toolkit or NVTX's headers"},
    {.name = "roctx",
     .title = "ROCTx",
     .switches = WIRE_MARKERS,
     .settings = {{"LD_PRELOAD", PLUGIN_LAST_IN_LIST, NULL}},
     .headers = "a C compiler"},
    {.name = "opencl",
     .title = "OpenCL",
     .switches = OF_A_DEVICE,
     .settings = {{"OPENCL_LAYERS", PLUGIN_FIRST_IN_LIST, NULL}},
     .headers = "opencl-c-headers",
     .library = "libOpenCL.so",
     .why_silent = "it has no driver, it was never called, or its loader takes no layers (ocl-icd "
                   "does from version 2.3)",
     .work_cycles = 1500},
    {.name = "vulkan",
     .title = "Vulkan",
     .switches = WIRE_KERNELS | WIRE_ALLOCATIONS | WIRE_RUNTIME_CALLS,
     .settings = {{"VK_ADD_LAYER_PATH", PLUGIN_LAST_IN_LIST, PLUGIN_FOLDER},
                  {"VK_LAYER_PATH", PLUGIN_LAST_IF_SET, PLUGIN_FOLDER},
                  {"VK_INSTANCE_LAYERS", PLUGIN_FIRST_IN_LIST, "VK_LAYER_TARE_record"}},
     .headers = "libvulkan-dev",
     .work_cycles = 900},
    {.name = "mpi",
     .title = "MPI",
     .switches = WIRE_COMMUNICATION,
     .settings = {{"LD_PRELOAD", PLUGIN_FIRST_IN_LIST, NULL}},
     .headers = "nothing more",
     .may_serve = may_use_mpi,
     .work_cycles = 150},
    {.name = "openmp",
     .title = "OpenMP",
     .switches = WIRE_REGIONS,
     .settings = {{"OMP_TOOL_LIBRARIES", PLUGIN_SOLE, NULL}},
     .headers = "libomp-dev"},
};

const struct plugin *plugin_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        if (strcmp(plugins[i].name, name) == 0)
            return &plugins[i];
    }
    return NULL;
}

const struct plugin *plugin_of_library(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        if (plugins[i].library && wire_after_prefix(path_basename(path), plugins[i].library))
            return &plugins[i];
    }
    return NULL;
}

/* NULL if it was not built. The caller frees it. */
static char *library_of(const struct plugin *plugin)
{
    AUTO_FREE char *name = mem_printf("libtare-%s.so", plugin->name);
    char *path = NULL;
    error_free(link_agent_path(name, &path));
    return path;
}

bool plugin_is_built(const struct plugin *plugin)
{
    AUTO_FREE char *library = library_of(plugin);
    return library != NULL;
}

/* The user's value, if that keeps the plug-in out. */
static const char *rival_of(const struct plugin_setting *setting, char *const *environment)
{
    const char *theirs = wire_environment_find(environment, setting->variable);
    return setting->way == PLUGIN_SOLE && theirs && *theirs ? theirs : NULL;
}

static void set(struct plugin_environment *made, const struct plugin_setting *setting,
                const char *ours)
{
    const char *theirs = wire_environment_find(made->entries.items, setting->variable);
    if (!theirs && setting->way == PLUGIN_LAST_IF_SET)
        return;
    bool is_first = setting->way == PLUGIN_FIRST_IN_LIST;
    AUTO_FREE char *entry = theirs && *theirs
                                ? mem_printf("%s=%s:%s", setting->variable,
                                             is_first ? ours : theirs, is_first ? theirs : ours)
                                : mem_printf("%s=%s", setting->variable, ours);
    char **place = made->entries.items;
    while (*place && *place + strlen(setting->variable) + 1 != theirs)
        place++;
    bool is_new = !*place;
    *place = (char *)arena_strdup(&made->arena, entry);
    if (is_new)
        vector_push(&made->entries, NULL);
}

static void invite(struct plugin_environment *made, const struct plugin *plugin,
                   struct catalog *catalog)
{
    AUTO_FREE char *library = library_of(plugin);
    if (!library)
        return;
    AUTO_FREE char *folder = mem_strdup(library);
    *strrchr(folder, '/') = '\0';
    int fd = -1;
    error_free(link_make_preloadable(&library, &fd));
    if (fd >= 0)
        vector_push(&made->descriptors, fd);
    for (size_t i = 0; i < COUNT_OF(plugin->settings) && plugin->settings[i].variable; i++) {
        const struct plugin_setting *setting = &plugin->settings[i];
        const char *rival = rival_of(setting, made->entries.items);
        const char *value = setting->value ? setting->value : library;
        if (rival)
            catalog_note(catalog, setting->variable,
                         "%s was not recorded: %s names another tool, %s.", plugin->title,
                         setting->variable, rival);
        else
            set(made, setting, strcmp(value, PLUGIN_FOLDER) == 0 ? folder : value);
        if (strcmp(setting->variable, "LD_PRELOAD") == 0)
            set(made, &(struct plugin_setting){WIRE_PLUGINS_VARIABLE, PLUGIN_LAST_IN_LIST, NULL},
                value);
    }
}

char **plugins_invite(struct plugin_environment *made, const char *program,
                      char *const *environment, uint32_t switches, struct catalog *catalog)
{
    made->entries.count = 0;
    for (; *environment; environment++)
        vector_push(&made->entries, *environment);
    vector_push(&made->entries, NULL);
    for (size_t i = 0; i < COUNT_OF(plugins); i++) {
        if (plugins[i].switches & switches &&
            (!plugins[i].may_serve || plugins[i].may_serve(program)))
            invite(made, &plugins[i], catalog);
    }
    return made->entries.items;
}

void plugin_environment_free(struct plugin_environment *made)
{
    VECTOR_EACH (fd, &made->descriptors)
        close(*fd);
    vector_free(&made->descriptors);
    vector_free(&made->entries);
    arena_free(&made->arena);
}

static void examine(struct findings *findings, const struct plugin *plugin)
{
    AUTO_FREE char *library = library_of(plugin);
    if (!library) {
        AUTO_FREE char *remedy = mem_printf("install %s, and build tare again", plugin->headers);
        findings_add(findings, plugin->title, VERDICT_LIMITED,
                     "--devices does not see it: its plug-in was not built", remedy);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(plugin->settings) && plugin->settings[i].variable; i++) {
        if (rival_of(&plugin->settings[i], environ)) {
            AUTO_FREE char *remedy = mem_printf("unset %s", plugin->settings[i].variable);
            findings_add(findings, plugin->title, VERDICT_LIMITED,
                         "another tool has taken the place of tare's plug-in", remedy);
            return;
        }
    }
    AUTO_FREE char *detail = mem_printf("--devices has its plug-in%s%s", plugin->caveat ? "; " : "",
                                        plugin->caveat ? plugin->caveat : "");
    findings_add(findings, plugin->title, plugin->caveat ? VERDICT_LIMITED : VERDICT_OK, detail,
                 NULL);
}

void plugins_examine(struct findings *findings)
{
    for (size_t i = 0; i < COUNT_OF(plugins); i++)
        examine(findings, &plugins[i]);
}
