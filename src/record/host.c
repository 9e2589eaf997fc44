#include "record/host.h"

#include "base/file.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

static int64_t launcher_rank(void)
{
    /* Innermost launcher first. Some variables are set outside a launch too, hence the second. */
    static const struct {
        const char *rank, *proof;
    } launchers[] = {
        {"RANK", "WORLD_SIZE"},
        {"OMPI_COMM_WORLD_RANK", NULL},
        {"MV2_COMM_WORLD_RANK", NULL},
        {"PMIX_RANK", NULL},
        {"PMI_RANK", NULL},
        {"PALS_RANKID", NULL},
        {"SLURM_PROCID", "SLURM_STEP_ID"},
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *text = getenv(launchers[i].rank);
        if (!text || !*text || (launchers[i].proof && !getenv(launchers[i].proof)))
            continue;
        char *end;
        int64_t rank = strtoll(text, &end, 10);
        if (*end == '\0' && rank >= 0)
            return rank;
    }
    return NO_NUMBER;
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
