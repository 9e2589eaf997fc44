#include "record/doctor.h"

#include "base/file.h"
#include "base/procfs.h"
#include "record/devices/plugins.h"
#include "record/link/link.h"
#include "record/perf/breakpoint.h"
#include "record/perf/perf_sampler.h"
#include "record/perf/ring.h"
#include "symbols/binary.h"
#include "symbols/debuginfod.h"
#include "symbols/kernel.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <inttypes.h>

#include <sys/wait.h>
#include <unistd.h>

/* Frees the error. */
static void add_failure(struct findings *findings, const char *subject, enum verdict verdict,
                        struct error *error, const char *remedy)
{
    findings_add(findings, subject, verdict, error->message, remedy);
    error_free(error);
}

static void examine_kernel_frames(struct findings *findings, const struct perf_abilities *abilities)
{
    const char *subject = "kernel frames";
    if (!abilities->samples_kernel) {
        findings_add(findings, subject, VERDICT_LIMITED,
                     "system time is counted, as [kernel], but has no stacks",
                     "sudo sysctl kernel.perf_event_paranoid=1; or --sampler timer, which charges "
                     "it to the caller");
        return;
    }
    struct kernel_symbols *symbols;
    struct error *error = kernel_symbols_open(NULL, &symbols);
    if (error) {
        add_failure(findings, subject, VERDICT_LIMITED, error, NULL);
        return;
    }
    kernel_symbols_close(symbols);
    findings_add(findings, subject, VERDICT_OK, "sampled and named", NULL);
}

static void examine_counters(struct findings *findings, const struct perf_abilities *abilities)
{
    const char *subject = "hardware counters";
    struct perf_event_attr attributes =
        perf_attributes(abilities, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, INT32_MAX, 0);
    AUTO_CLOSE int fd = perf_open(&attributes, 0, -1);
    if (fd >= 0)
        findings_add(findings, subject, VERDICT_OK, "-e cycles,instructions works", NULL);
    else
        findings_add(findings, subject, VERDICT_LIMITED, "none; -e takes software events only",
                     "in a virtual machine, have the host pass its PMU through");
}

static void examine_rings(struct findings *findings, const struct perf_abilities *abilities)
{
    const char *subject = "ring buffers", *remedy = "raise ulimit -l or kernel.perf_event_mlock_kb";
    AUTO(rings_close) ring_list rings = {0};
    uint64_t size = perf_wanted_ring_size();
    struct error *error = rings_open(abilities, &rings, &size);
    if (error) {
        add_failure(findings, subject, VERDICT_MISSING, error, NULL);
        return;
    }
    AUTO_FREE char *detail =
        mem_printf("%" PRIu64 " KiB for each of %zu CPUs", size >> 10, rings.count);
    findings_add(findings, subject, size < USUAL_RING ? VERDICT_LIMITED : VERDICT_OK, detail,
                 size < USUAL_RING ? remedy : NULL);
}

static void examine_switches(struct findings *findings, const struct perf_abilities *abilities)
{
    const char *subject = "switch records";
    struct perf_event_attr attributes =
        perf_attributes(abilities, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1, 0);
    attributes.context_switch = 1;
    AUTO_CLOSE int fd = perf_open(&attributes, 0, -1);
    if (fd >= 0)
        findings_add(findings, subject, VERDICT_OK, "--off-cpu sees when threads stop and run",
                     NULL);
    else
        add_failure(findings, subject, VERDICT_MISSING,
                    error_errno(errno, "the kernel gives --off-cpu none"), NULL);
}

static void examine_breakpoints(struct findings *findings)
{
    const char *subject = "breakpoints";
    int64_t cost_ns;
    struct error *error = breakpoint_try(&cost_ns);
    if (error)
        add_failure(findings, subject, VERDICT_LIMITED, error, NULL);
    else
        findings_add(findings, subject, VERDICT_OK, "the hardware counts visits to an address",
                     NULL);
}

static bool examine_perf(struct findings *findings)
{
    const char *subject = "perf events";
    struct perf_abilities abilities;
    struct error *error = perf_probe(&abilities);
    if (error) {
        add_failure(findings, subject, VERDICT_MISSING, error,
                    "until then tare record uses timers, and cannot attach with -p");
        return false;
    }
    AUTO_FREE char *detail = mem_printf("allowed, at up to %" PRId64 " samples a second",
                                        kernel_setting("perf_event_max_sample_rate", 0));
    findings_add(findings, subject, VERDICT_OK, detail, NULL);
    examine_kernel_frames(findings, &abilities);
    examine_counters(findings, &abilities);
    examine_rings(findings, &abilities);
    examine_switches(findings, &abilities);
    examine_breakpoints(findings);
    return true;
}

static bool examine_agent(struct findings *findings)
{
    const char *subject = "timer sampler";
    AUTO_FREE char *path = NULL;
    struct error *error = link_agent_path(NULL, &path);
    if (error) {
        add_failure(findings, subject, VERDICT_MISSING, error, "build or install tare again");
        return false;
    }
    findings_add(findings, subject, VERDICT_OK, path, NULL);
    return true;
}

static void examine_tracing(struct findings *findings)
{
    const char *subject = "other processes";
    const int64_t forbidden_to_all = 3;
    int64_t scope = kernel_setting("yama/ptrace_scope", 0);
    if (!procfs_is_ours())
        findings_add(findings, subject, VERDICT_LIMITED,
                     "/proc is missing or is of another PID namespace, so -p does not work",
                     "mount /proc in this namespace");
    else if (scope == 0 || (geteuid() == 0 && scope < forbidden_to_all))
        findings_add(findings, subject, VERDICT_OK, "tare stacks and -p can read their memory",
                     NULL);
    else
        findings_add(findings, subject, VERDICT_LIMITED,
                     "Yama hides their memory: no tare stacks, and -p cuts stacks at 64 KiB",
                     "sudo sysctl kernel.yama.ptrace_scope=0");
}

/* Returns 0 or an errno. */
static int try_reading_childs_call(void)
{
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    AUTO_CLOSE int theirs = ends[0];
    AUTO_CLOSE int ours = ends[1];
    char text[256];
    pid_t child = fork();
    if (child < 0)
        return errno;
    if (child == 0) {
        close(ours);
        _exit(read(theirs, text, 1) != 0);
    }
    int cause = 0;
    if (!file_read_line(procfs_path(child, 0, "syscall").text, text, sizeof text))
        cause = errno;
    close(take_descriptor(&ours));
    waitpid(child, NULL, 0);
    return cause;
}

static void examine_blocked_threads(struct findings *findings)
{
    const char *subject = "blocked threads";
    int cause = try_reading_childs_call();
    bool is_yama = cause != ENOENT && kernel_setting("yama/ptrace_scope", 0) > 1;
    if (cause == 0)
        findings_add(findings, subject, VERDICT_OK,
                     "/proc/PID/syscall tells where a command's threads wait", NULL);
    else
        add_failure(findings, subject, VERDICT_LIMITED,
                    error_errno(cause, "some waits get no stack: cannot read /proc/PID/syscall"),
                    is_yama ? "sudo sysctl kernel.yama.ptrace_scope=1" : NULL);
}

static bool libc_has_lines(void)
{
    Dl_info libc;
    AUTO(binary_close) struct binary binary = {0};
    if (!dladdr(gnu_get_libc_version(), &libc) || !binary_try_path(libc.dli_fname, &binary))
        return false;
    struct symbolizer_request request = {
        .fd = binary.fd, .path = libc.dli_fname, .build_id = binary.build_id, .root_fd = -1};
    struct symbolizer *symbolizer = NULL;
    struct error *error = symbolizer_open(&request, &symbolizer);
    if (error) {
        error_free(error);
        return false;
    }
    bool has_lines = symbolizer_has_lines(symbolizer);
    symbolizer_close(symbolizer);
    return has_lines;
}

static void examine_symbols(struct findings *findings)
{
    if (libc_has_lines())
        findings_add(findings, "libc symbols", VERDICT_OK, "its debug file is installed", NULL);
    else
        findings_add(findings, "libc symbols", VERDICT_LIMITED,
                     "only exported functions have names",
                     "install libc6-dbg (Debian, Ubuntu) or glibc-debuginfo (Fedora, RHEL)");
    if (!debuginfod_loads())
        findings_add(findings, "debuginfod", VERDICT_MISSING,
                     "libdebuginfod.so.1 does not load, so no debug files are downloaded",
                     "install libdebuginfod1 (Debian, Ubuntu) or elfutils-debuginfod-client "
                     "(Fedora, RHEL)");
    else if (debuginfod_is_wanted())
        findings_add(findings, "debuginfod", VERDICT_OK,
                     "DEBUGINFOD_URLS is set; missing debug files are asked for", NULL);
    else
        findings_add(findings, "debuginfod", VERDICT_LIMITED, "no server is named",
                     "set DEBUGINFOD_URLS to your distribution's, for names in its packages");
}

bool doctor_examine(struct findings *findings)
{
    bool has_perf = examine_perf(findings);
    bool has_agent = examine_agent(findings);
    examine_tracing(findings);
    examine_blocked_threads(findings);
    examine_symbols(findings);
    plugins_examine(findings);
    return has_perf || has_agent;
}
