/* Loads, runs and unloads each plug-in that is named, on a thread that then ends. */
#include "truth.h"

#include <dlfcn.h>

static char **paths;

static void run_plugins(int count)
{
    TARE_STAGE("host");
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(paths[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "plugin_work"))();
        CHECK(dlclose(plugin) == 0);
    }
}

int main(int count, char **arguments)
{
    struct job job;
    paths = arguments;
    start_job(&job, run_plugins, count);
    return pthread_join(job.thread, NULL);
}
