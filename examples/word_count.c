/* Counts the words of a made-up text and prints the commonest. It is several times slower than it
 * should be, and the sort that one would suspect is not to blame. docs/guides/slow.md finds out
 * why, and -DCURED builds it without the fault. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 1000000, VOCABULARY = 40000, BUCKETS = 65536, LONGEST_WORD = 15, SHOWN = 3 };

struct entry {
    char word[LONGEST_WORD + 1];
    unsigned count;
    struct entry *next;
};

static struct entry entries[VOCABULARY], *buckets[BUCKETS];
static size_t entry_count;

#ifdef CURED
static uint32_t hash(const char *word)
{
    uint32_t mixed = 2166136261;
    while (*word)
        mixed = (mixed ^ (unsigned char)*word++) * 16777619;
    return mixed;
}
#else
static uint32_t hash(const char *word)
{
    uint32_t sum = 0;
    while (*word)
        sum += (unsigned char)*word++;
    return sum;
}
#endif

static struct entry *find_entry(const char *word)
{
    struct entry **link = &buckets[hash(word) % BUCKETS];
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

static void count_words(void)
{
    uint64_t state = 1;
    for (int i = 0; i < WORDS; i++) {
        char word[LONGEST_WORD + 1];
        make_word(&state, word);
        find_entry(word)->count++;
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

int main(void)
{
    count_words();
    print_commonest();
    return 0;
}
