#include "bench/identity/machine.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdbool.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* AArch64 has only the second. */
static bool names_model(const char *line)
{
    return starts_with(line, "model name") || starts_with(line, "CPU part");
}

char *machine_describe(void)
{
    AUTO_FCLOSE FILE *cpus = fopen("/proc/cpuinfo", "re");
    struct utsname system = {0};
    uname(&system);
    const char *model = system.machine;
    char line[256];
    while (cpus && fgets(line, sizeof line, cpus)) {
        const char *colon = strstr(line, ": ");
        if (colon && names_model(line)) {
            model = colon + 2;
            break;
        }
    }
    return mem_printf("%.*s, %ld CPUs", (int)strcspn(model, "\n"), model,
                      sysconf(_SC_NPROCESSORS_ONLN));
}
