/* The program that a release's fixtures are recordings of. The tests know its counts. With an
 * argument it serves requests for that many seconds, for causal experiments. */
#include <tare.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 2, REQUESTS = 10, CACHED_BYTES = 400, LOST_BYTES = 1000, LOST_BLOCKS = 3 };

#define OWN_FRAME __attribute__((noinline))

struct entry {
    struct entry *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *volatile cache;

static inline void spin(long turns)
{
    for (volatile long turn = 0; turn < turns; turn++)
        ;
}

OWN_FRAME static void parse(void)
{
    TARE_STAGE("parse");
    spin(3000000);
}

OWN_FRAME static void format(void)
{
    TARE_STAGE("format");
    spin(1000000);
}

OWN_FRAME static void remember(void)
{
    TARE_STAGE("remember");
    pthread_mutex_lock(&lock);
    struct entry *entry = calloc(1, CACHED_BYTES);
    entry->next = cache;
    cache = entry;
    usleep(10000);
    pthread_mutex_unlock(&lock);
}

OWN_FRAME static void lose(void)
{
    static void *volatile block;
    block = calloc(1, LOST_BYTES);
    if (block)
        block = NULL;
}

static void *work(void *first_id)
{
    TARE_WORKER(*(int *)first_id / REQUESTS);
    int out = open("/dev/null", O_WRONLY);
    for (int i = 0; i < REQUESTS; i++) {
        TARE_STAGE("request");
        TARE_LATENCY_BEGIN("answer", *(int *)first_id + i);
        parse();
        remember();
        format();
        TARE_COUNT("bytes", write(out, "done\n", 5));
        TARE_GAUGE("waiting", REQUESTS - i);
        TARE_HISTOGRAM("length", 1 << i);
        TARE_LATENCY_END("answer", *(int *)first_id + i);
    }
    close(out);
    return NULL;
}

static void serve(long seconds)
{
    for (time_t end = time(NULL) + seconds; time(NULL) < end;) {
        parse();
        format();
        TARE_PROGRESS("served");
    }
}

int main(int count, char **words)
{
    if (count > 1) {
        serve(strtol(words[1], NULL, 10));
        return 0;
    }
    TARE_DERIVE("computing", "parse + format");
    for (int i = 0; i < LOST_BLOCKS; i++)
        lose();
    pthread_t threads[WORKERS];
    int first_ids[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        first_ids[i] = i * REQUESTS;
        pthread_create(&threads[i], NULL, work, &first_ids[i]);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
