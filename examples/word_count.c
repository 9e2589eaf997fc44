/* Counts the words of a made-up text and prints the commonest. It is several times slower than it
 * should be, and the sort that one would suspect is not to blame:
 *
 *     tare record -- build/examples/word_count
 *     tare report callers find_entry profile.tare
 *     tare report source find_entry profile.tare
 *
 * The time goes to walking long chains, because weak_hash() sends most words to a few buckets.
 * Run it with any argument to use good_hash(), and record again. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 2000000, VOCABULARY = 40000, BUCKETS = 65536, LONGEST_WORD = 15, SHOWN = 3 };

struct entry {
    char word[LONGEST_WORD + 1];
    unsigned count;
    struct entry *next;
};

static struct entry entries[VOCABULARY], *buckets[BUCKETS];
static size_t entry_count;

static uint32_t weak_hash(const char *word)
{
    uint32_t sum = 0;
    while (*word)
        sum += (unsigned char)*word++;
    return sum;
}

static uint32_t good_hash(const char *word)
{
    uint32_t hash = 2166136261;
    while (*word)
        hash = (hash ^ (unsigned char)*word++) * 16777619;
    return hash;
}

static struct entry *find_entry(const char *word, uint32_t hash)
{
    struct entry **link = &buckets[hash % BUCKETS];
    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = &entries[entry_count++];
        memcpy((*link)->word, word, strlen(word) + 1);
    }
    return *link;
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*state >> 33);
}

/* As in a real text, a few words are far more common than the rest. */
static void make_word(uint64_t *state, char *word)
{
    uint32_t range = 1 + next_random(state) % VOCABULARY;
    uint64_t spelling = next_random(state) % range;
    size_t length = 4 + next_random(&spelling) % 6;
    for (size_t i = 0; i < length; i++)
        word[i] = (char)('a' + next_random(&spelling) % 26);
    word[length] = '\0';
}

static void count_words(bool is_cured)
{
    uint64_t state = 1;
    for (int i = 0; i < WORDS; i++) {
        char word[LONGEST_WORD + 1];
        make_word(&state, word);
        find_entry(word, is_cured ? good_hash(word) : weak_hash(word))->count++;
    }
}

static int by_count(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static void print_commonest(void)
{
    qsort(entries, entry_count, sizeof entries[0], by_count);
    for (size_t i = 0; i < SHOWN; i++)
        printf("%6u %s\n", entries[i].count, entries[i].word);
}

int main(int count, char **arguments)
{
    (void)arguments;
    count_words(count > 1);
    print_commonest();
    return 0;
}
