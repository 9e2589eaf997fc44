/* libdebuginfod asks whether to go on only once a second, and never while it looks up a host. So it
 * runs on a thread of its own, which the caller can walk away from. */
#include "symbols/debuginfod.h"

#include "base/clock.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

struct client;
typedef int progress_function(struct client *, long done, long total);
typedef int find_function(struct client *, const char *id, int id_length, char **path);

static struct {
    struct client *(*begin)(void);
    void (*end)(struct client *);
    void (*set_progress)(struct client *, progress_function *);
    find_function *find_debug_file, *find_executable;
    bool is_loaded;
} library;

struct download {
    char *build_id;
    enum fetch_kind kind;
    uint64_t size_limit;
    char *path;
    int failure; /* an errno */
    atomic_int stop_cause;
    atomic_bool is_finished;
    atomic_int owners;
};

static _Thread_local struct download *running;

static void load_library(void)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return;
    library.begin = dlsym(handle, "debuginfod_begin");
    library.end = dlsym(handle, "debuginfod_end");
    library.set_progress = dlsym(handle, "debuginfod_set_progressfn");
    library.find_debug_file = dlsym(handle, "debuginfod_find_debuginfo");
    library.find_executable = dlsym(handle, "debuginfod_find_executable");
    library.is_loaded = library.begin && library.end && library.set_progress &&
                        library.find_debug_file && library.find_executable;
}

static void release(struct download *download)
{
    if (atomic_fetch_sub(&download->owners, 1) > 1)
        return;
    free(download->build_id);
    free(download->path);
    free(download);
}

static int should_stop(struct client *client, long done, long total)
{
    (void)client;
    long size = GREATEST(total, done);
    if (running->size_limit && size > 0 && (uint64_t)size > running->size_limit)
        running->stop_cause = EFBIG;
    return running->stop_cause != 0;
}

/* Before 0.189, the library notes a stopped download as "no server has it" with an empty file,
 * which would hide the file from every debugger for ten minutes. */
static void remove_false_miss(const struct download *download)
{
    static const char *const caches[][2] = {{"DEBUGINFOD_CACHE_PATH", ""},
                                            {"HOME", "/.debuginfod_client_cache"},
                                            {"XDG_CACHE_HOME", "/debuginfod_client"},
                                            {"HOME", "/.cache/debuginfod_client"}};
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        const char *base = getenv(caches[i][0]);
        if (!base)
            continue;
        AUTO_FREE char *path =
            mem_printf("%s%s/%s/%s", base, caches[i][1], download->build_id,
                       download->kind == FETCH_EXECUTABLE ? "executable" : "debuginfo");
        struct stat status;
        if (stat(path, &status) == 0 && status.st_size == 0 && unlink(path) == 0)
            return;
    }
}

bool debuginfod_loads(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return library.is_loaded;
}

static int find_file(struct download *download)
{
    if (!debuginfod_loads())
        return ENOSYS;
    struct client *client = library.begin();
    if (!client)
        return ENOMEM;
    library.set_progress(client, should_stop);
    find_function *find =
        download->kind == FETCH_EXECUTABLE ? library.find_executable : library.find_debug_file;
    AUTO_CLOSE int fd = find(client, download->build_id, 0, &download->path);
    library.end(client);
    if (fd < 0 && download->stop_cause) {
        remove_false_miss(download);
        return download->stop_cause;
    }
    if (fd < 0)
        return -fd;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    return download->size_limit && (uint64_t)status.st_size > download->size_limit ? EFBIG : 0;
}

static void *run_download(void *argument)
{
    running = argument;
    running->failure = find_file(running);
    running->is_finished = true;
    release(running);
    return NULL;
}

static int start_download(struct download *download)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    download->owners++;
    int failure = pthread_create(&thread, NULL, run_download, download);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        download->owners--;
    else
        pthread_detach(thread);
    return failure;
}

static int reason_to_give_up(const struct fetch_request *request)
{
    if (request->cancelled && request->cancelled(request->context))
        return ECANCELED;
    return clock_now() >= request->deadline ? ETIMEDOUT : 0;
}

static int await_download(struct download *download, const struct fetch_request *request)
{
    while (!download->is_finished) {
        int reason = reason_to_give_up(request);
        if (reason) {
            download->stop_cause = reason;
            return reason;
        }
        struct timespec pause = ns_timespec(2 * MILLISECOND);
        nanosleep(&pause, NULL);
    }
    return download->failure;
}

static struct error *explain(int failure, const char *build_id)
{
    const char *cause = strerror(failure);
    if (failure == ENOSYS)
        cause = "DEBUGINFOD_URLS is set, but " LIBRARY " is not installed";
    else if (failure == ENOENT)
        cause = "no server in DEBUGINFOD_URLS has it";
    else if (failure == ETIMEDOUT)
        cause = "the servers in DEBUGINFOD_URLS took too long";
    else if (failure == EFBIG)
        cause = "it is larger than the limit";
    struct error *error =
        error_new("cannot download the file with build id %s: %s", build_id, cause);
    error->system_errno = failure;
    return error;
}

bool debuginfod_is_wanted(void)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    return servers && servers[strspn(servers, " ")] != '\0';
}

struct error *debuginfod_fetch(const struct fetch_request *request, char **path)
{
    *path = NULL;
    const char *id = request->build_id;
    /* The id may come from a profile, and goes into a URL and a path. */
    if (!id[0] || id[strspn(id, "0123456789abcdef")] != '\0')
        return error_errno(EINVAL, "cannot download a file without a hexadecimal build id");
    int failure = debuginfod_is_wanted() ? reason_to_give_up(request) : ENOENT;
    if (failure)
        return explain(failure, id);

    struct download *download = NEW(struct download);
    download->build_id = mem_strdup(id);
    download->kind = request->kind;
    download->size_limit = request->size_limit;
    download->owners = 1;
    failure = start_download(download);
    if (!failure)
        failure = await_download(download, request);
    if (!failure)
        *path = TAKE(download->path);
    release(download);
    return failure ? explain(failure, id) : NULL;
}
