#include "base/litter.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 16, SIGNALLED_STATUS = 128 };

/* A handler may read them at any moment, so they are never freed. */
static struct {
    _Atomic pid_t owner; /* 0 while it is free; a child of fork owns none */
    char path[PATH_MAX];
} places[MOST_FILES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void litter_sweep(void)
{
    for (size_t i = 0; i < MOST_FILES; i++) {
        if (places[i].owner == getpid())
            unlink(places[i].path);
    }
}

static void sweep_and_end(int number)
{
    litter_sweep();
    raise(number);
    _exit(SIGNALLED_STATUS + number); /* that has no effect on PID 1 */
}

/* An exec undoes this, so a program that tare starts notices nothing. */
static void catch_endings(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    struct sigaction action = {.sa_handler = sweep_and_end, .sa_flags = SA_RESETHAND | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction former;
        if (sigaction(endings[i], NULL, &former) == 0 && former.sa_handler == SIG_DFL)
            sigaction(endings[i], &action, NULL);
    }
}

void litter_add(const char *path)
{
    catch_endings();
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < MOST_FILES && places[i].owner)
        i++;
    if (i < MOST_FILES && snprintf(places[i].path, PATH_MAX, "%s", path) < PATH_MAX)
        places[i].owner = getpid();
    pthread_mutex_unlock(&lock);
}

void litter_remove(const char *path)
{
    int saved = errno;
    unlink(path);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MOST_FILES; i++) {
        if (places[i].owner && strcmp(places[i].path, path) == 0)
            places[i].owner = 0;
    }
    pthread_mutex_unlock(&lock);
    errno = saved;
}
