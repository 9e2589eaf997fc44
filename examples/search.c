/* Answers made-up queries on the main thread, while another checks the data for damage over and
 * over. A CPU profile points at the wrong function. docs/guides/what-to-fix.md finds the right one,
 * and -DCURED builds it with that one twice as fast.
 *
 *     search QUERIES */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { DOCUMENTS = 1 << 16, SCORING_ROUNDS = 4 };

static uint32_t documents[DOCUMENTS], scores[DOCUMENTS];
static atomic_bool is_finished;

static uint32_t checksum(void)
{
    uint32_t sum = 0;
    for (int i = 0; i < DOCUMENTS; i++)
        sum = sum * 31 + documents[i];
    return sum;
}

static void *scrub(void *expected)
{
    while (!atomic_load(&is_finished)) {
        if (checksum() != *(const uint32_t *)expected)
            abort();
    }
    return NULL;
}

static void score(uint32_t query)
{
    uint32_t state = query;
    for (int i = 0; i < DOCUMENTS; i++) {
        for (int round = 0; round < SCORING_ROUNDS; round++)
            state = (state ^ (state >> 15) ^ documents[i]) * 2654435761;
        scores[i] = state;
    }
}

static int pick_best(void)
{
    int best = 0;
    for (int i = 1; i < DOCUMENTS; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}

/* Not inlined, so that a breakpoint can count its calls. */
__attribute__((noinline)) static int answer(uint32_t query)
{
    score(query);
    int best = pick_best();
#ifndef CURED
    score(query); /* again, though nothing has changed the scores */
#endif
    return best + (int)(scores[best] % 2);
}

int main(int count, char **arguments)
{
    long queries = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    for (uint32_t i = 0; i < DOCUMENTS; i++)
        documents[i] = i * 2654435761;
    uint32_t expected = checksum();
    pthread_t scrubber;
    if (pthread_create(&scrubber, NULL, scrub, &expected) != 0)
        abort();
    long sum = 0;
    for (long query = 0; query < queries; query++) {
        sum += answer((uint32_t)query);
    }
    atomic_store(&is_finished, true);
    pthread_join(scrubber, NULL);
    printf("answers add up to %ld\n", sum);
    return 0;
}
