#include "record/host.h"

#include "base/decimal.h"
#include "base/file.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Innermost first. Some variables are set outside a launch too, hence the proof. */
static const struct launcher {
    const char *rank, *proof, *size;
    bool starts_mpi;
} launchers[] = {
    {"RANK", "WORLD_SIZE", "WORLD_SIZE", false},
    {"OMPI_COMM_WORLD_RANK", NULL, "OMPI_COMM_WORLD_SIZE", true},
    {"MV2_COMM_WORLD_RANK", NULL, "MV2_COMM_WORLD_SIZE", true},
    {"PMIX_RANK", NULL, "SLURM_STEP_NUM_TASKS", true},
    {"PMI_RANK", NULL, "PMI_SIZE", true},
    {"PALS_RANKID", NULL, NULL, true},
    {"SLURM_PROCID", "SLURM_STEP_ID", "SLURM_STEP_NUM_TASKS", true},
};

static int64_t number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    int64_t number;
    return text && decimal_whole(text, 0, INT64_MAX, &number) ? number : NO_NUMBER;
}

static const struct launcher *find_launcher(bool of_mpi)
{
    for (const struct launcher *one = launchers; one < launchers + COUNT_OF(launchers); one++) {
        if (number_in(one->rank) != NO_NUMBER && (!one->proof || getenv(one->proof)) &&
            (one->starts_mpi || !of_mpi))
            return one;
    }
    return NULL;
}

static int64_t launcher_rank(void)
{
    const struct launcher *launcher = find_launcher(false);
    return launcher ? number_in(launcher->rank) : NO_NUMBER;
}

bool host_has_mpi_launcher(void)
{
    return find_launcher(true) != NULL;
}

struct catalog *host_new_catalog(int64_t start_ts)
{
    struct utsname system = {0};
    uname(&system);
    char boot_id[64];
    bool has_boot_id = file_read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);
    struct catalog *catalog =
        catalog_new(&(struct source_row){.format = "tare",
                                         .host = system.nodename,
                                         .boot_id = has_boot_id ? boot_id : NULL,
                                         .rank = launcher_rank(),
                                         .start_ts = start_ts});
    AUTO_FREE char *folder = getcwd(NULL, 0);
    catalog_text(catalog, "version", TARE_VERSION);
    catalog_text(catalog, "host", system.nodename);
    catalog_text(catalog, "kernel", system.release);
    catalog_text(catalog, "machine", system.machine);
    catalog_text(catalog, "cwd", folder);
    catalog_number(catalog, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
    const struct launcher *launcher = find_launcher(false);
    if (launcher && number_in(launcher->size) > 0)
        catalog_number(catalog, "world_size", number_in(launcher->size));
    catalog_sync_clock(catalog);
    return catalog;
}

static char *expansion(char letter, pid_t pid)
{
    struct utsname system = {0};
    int64_t rank = launcher_rank();
    switch (letter) {
    case 'h':
        uname(&system);
        return mem_strdup(system.nodename);
    case 'p':
        return mem_printf("%d", pid);
    case 'r':
        return mem_printf("%" PRId64, rank == NO_NUMBER ? 0 : rank);
    case '%':
        return mem_strdup("%");
    default:
        return NULL;
    }
}

struct error *host_profile_path(const char *pattern, pid_t pid, char **path)
{
    if (!pattern)
        pattern = launcher_rank() == NO_NUMBER ? "profile.tare" : "profile.%r.tare";
    if (!*pattern || strcmp(pattern, "-") == 0)
        return error_usage("a profile is a database, and needs the name of a file");
    AUTO_VECTOR VECTOR(char) name = {0};
    for (const char *at = pattern; *at; at++) {
        AUTO_FREE char *text = *at == '%' ? expansion(at[1], pid) : NULL;
        if (!text) {
            vector_push(&name, *at);
            continue;
        }
        for (const char *letter = text; *letter; letter++)
            vector_push(&name, *letter);
        at++;
    }
    vector_push(&name, '\0');
    *path = TAKE(name.items);
    return NULL;
}
