/* A read, compute, write pipeline with stage timers. The main thread reads DNA sequences, a pool of
 * workers looks for the longest repeat in each, and one more thread writes the results.
 *
 *   cc -O2 -pthread pipeline.c $(pkg-config --cflags --libs tare) -o pipeline
 *   TARE_REPORT=1 ./pipeline > repeats.txt
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <tare.h>

enum {
    WORKERS = 4,
    SEQUENCES = 500,
    LONGEST_SEQUENCE = 40000,
    SEED_LENGTH = 6,
    SEEDS = 1 << (2 * SEED_LENGTH),
    QUEUE_CAPACITY = 16,
};

struct sequence {
    int number, length, longest_repeat;
    uint8_t bases[LONGEST_SEQUENCE];
    int same_seed_before[LONGEST_SEQUENCE]; /* where the seed that ends here last ended, or 0 */
};

struct queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct sequence *items[QUEUE_CAPACITY];
    int added, taken;
};

static struct queue unsearched = {PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
static struct queue searched = {PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* NULL tells one worker to stop. Returns how many items now wait. */
static int put(struct queue *queue, struct sequence *sequence)
{
    TARE_STAGE("wait for room");
    pthread_mutex_lock(&queue->lock);
    while (queue->added - queue->taken == QUEUE_CAPACITY)
        pthread_cond_wait(&queue->changed, &queue->lock);
    queue->items[queue->added++ % QUEUE_CAPACITY] = sequence;
    int waiting = queue->added - queue->taken;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return waiting;
}

static struct sequence *take(struct queue *queue)
{
    TARE_STAGE("wait for work");
    pthread_mutex_lock(&queue->lock);
    while (queue->added == queue->taken)
        pthread_cond_wait(&queue->changed, &queue->lock);
    struct sequence *sequence = queue->items[queue->taken++ % QUEUE_CAPACITY];
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    return sequence;
}

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 32);
}

/* Makes a sequence up, so that the example needs no input. */
static struct sequence *read_sequence(int number)
{
    TARE_STAGE("read");
    struct sequence *sequence = malloc(sizeof *sequence);
    if (!sequence)
        abort();
    sequence->number = number;
    sequence->length = LONGEST_SEQUENCE / 8 + (int)(next_random() % (LONGEST_SEQUENCE * 7 / 8));
    for (int i = 0; i < sequence->length; i++)
        sequence->bases[i] = next_random() % 4;
    return sequence;
}

static void find_seeds(struct sequence *sequence)
{
    TARE_STAGE("seed");
    int last_end[SEEDS] = {0};
    unsigned seed = 0;
    for (int i = 0; i < sequence->length; i++) {
        seed = (seed * 4 + sequence->bases[i]) % SEEDS;
        sequence->same_seed_before[i] = last_end[seed];
        last_end[seed] = i;
    }
}

static void extend_seeds(struct sequence *sequence)
{
    TARE_STAGE("extend");
    const uint8_t *bases = sequence->bases;
    int longest = 0;
    for (int end = 0; end < sequence->length; end++) {
        int other = sequence->same_seed_before[end];
        for (; other; other = sequence->same_seed_before[other]) {
            int length = 0;
            while (length <= other && bases[end - length] == bases[other - length])
                length++;
            longest = length > longest ? length : longest;
        }
    }
    sequence->longest_repeat = longest;
}

static void *compute(void *number)
{
    TARE_WORKER((intptr_t)number);
    TARE_STAGE("compute");
    for (struct sequence *sequence; (sequence = take(&unsearched));) {
        find_seeds(sequence);
        extend_seeds(sequence);
        TARE_COUNT("bases", sequence->length);
        TARE_HISTOGRAM("repeat length", sequence->longest_repeat);
        put(&searched, sequence);
    }
    return NULL;
}

static void *write_results(void *unused)
{
    TARE_STAGE("output");
    for (int i = 0; i < SEQUENCES; i++) {
        struct sequence *sequence = take(&searched);
        TARE_STAGE("write");
        printf("%d\t%d\n", sequence->number, sequence->longest_repeat);
        TARE_LATENCY_END("sequence", sequence->number);
        free(sequence);
    }
    return unused;
}

static void read_input(void)
{
    TARE_STAGE("input");
    for (int number = 0; number < SEQUENCES; number++) {
        TARE_LATENCY_BEGIN("sequence", number);
        int waiting = put(&unsearched, read_sequence(number));
        TARE_GAUGE("input queue", waiting);
    }
    for (int i = 0; i < WORKERS; i++)
        put(&unsearched, NULL);
}

static pthread_t start(void *(*function)(void *), intptr_t argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, (void *)argument) != 0)
        abort();
    return thread;
}

int main(void)
{
    TARE_DERIVE("search", "seed + extend");
    TARE_DERIVE("search per base", "(seed + extend) / bases");

    pthread_t workers[WORKERS], writer = start(write_results, 0);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start(compute, i);
    read_input();
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    pthread_join(writer, NULL);
    return 0;
}
