#include "base/sorter.h"

#include "base/file.h"
#include "base/vector.h"

#include <errno.h>
#include <pthread.h>

enum {
    MOST_DIGIT_BITS = 9,
    FEW_ENTRIES = 24,
    WRITE_SIZE = 256 << 10,
    LEAST_READ = 4 << 10,
    GREATEST_READ = 256 << 10,
};

struct entry {
    int64_t key;
    uint32_t offset, size;
};

/* What precedes a record in the file. */
struct __attribute__((packed)) head {
    int64_t key;
    uint32_t size;
};

struct run {
    uint64_t offset, end; /* of what is yet to be read from the file */
    struct head head;     /* of its next record, whose bytes start at `at` */
    uint8_t *buffer;
    size_t at, filled;
};

struct load {
    VECTOR(uint8_t) bytes;
    VECTOR(struct entry) entries;
};

/* One load is filled while a thread sorts and writes the other. */
struct sorter {
    size_t memory;
    struct load filling;
    bool is_reading, is_spilling;
    size_t next_entry;
    pthread_t thread;

    /* The rest is the thread's while it runs. */
    struct load spilling;
    struct error *error;
    FILE *file;
    int64_t last_key; /* in the file */
    VECTOR(struct run) runs;
    VECTOR(struct run *) heap; /* the runs that have records left, with the next one's on top */
    size_t read_size;
    bool has_taken_top;
};

struct sorter *sorter_new(size_t memory)
{
    struct sorter *sorter = NEW(struct sorter);
    sorter->memory = LEAST(memory, (size_t)UINT32_MAX);
    return sorter;
}

static struct error *await_spill(struct sorter *sorter)
{
    if (sorter->is_spilling)
        pthread_join(sorter->thread, NULL);
    sorter->is_spilling = false;
    return TAKE(sorter->error);
}

static void load_free(struct load *load)
{
    vector_free(&load->bytes);
    vector_free(&load->entries);
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    error_free(await_spill(sorter));
    load_free(&sorter->filling);
    load_free(&sorter->spilling);
    cleanup_stream(&sorter->file);
    VECTOR_EACH (run, &sorter->runs)
        free(run->buffer);
    vector_free(&sorter->runs);
    vector_free(&sorter->heap);
    free(sorter);
}

static void sort_few(struct entry *entries, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        struct entry entry = entries[next];
        size_t at = next;
        for (; at > 0 && entries[at - 1].key > entry.key; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* By the highest digit in which they differ, and then each part, which soon fits in the cache. */
static void sort_many(struct entry *entries, struct entry *spare, size_t count)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        is_sorted &= entries[i].key >= greatest;
        least = LEAST(least, entries[i].key);
        greatest = GREATEST(greatest, entries[i].key);
    }
    if (is_sorted)
        return;
    uint64_t base = (uint64_t)least;
    int range_bits = 64 - __builtin_clzll((uint64_t)greatest - base);
    int digit_bits = LEAST(64 - __builtin_clzll(count), (int)MOST_DIGIT_BITS);
    int shift = GREATEST(range_bits - digit_bits, 0);
    size_t digits = (size_t)1 << digit_bits;

    uint32_t places[(1 << MOST_DIGIT_BITS) + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(((uint64_t)entries[i].key - base) >> shift) + 1]++;
    for (size_t digit = 1; digit < digits; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[places[((uint64_t)entries[i].key - base) >> shift]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t digit = 0, start = 0; digit < digits; start = places[digit++]) {
        if (places[digit] - start > FEW_ENTRIES)
            sort_many(entries + start, spare, places[digit] - start);
        else
            sort_few(entries + start, places[digit] - start);
    }
}

static void sort_load(struct load *load)
{
    AUTO_FREE struct entry *spare = mem_resize(NULL, load->entries.count, sizeof *spare);
    sort_many(load->entries.items, spare, load->entries.count);
}

static struct error *file_error(int cause)
{
    return error_errno(cause ? cause : EIO, "cannot sort in %s (TMPDIR chooses another folder)",
                       file_temporary_folder());
}

/* Sorted entries lead all over the bytes, which are too many for the cache. */
static void prefetch_after(const struct load *load, const struct entry *entry)
{
    enum { AHEAD = 16 };
    if (&vector_last(&load->entries) - entry >= AHEAD)
        __builtin_prefetch(load->bytes.items + entry[AHEAD].offset);
}

static struct error *write_entries(struct sorter *sorter, struct load *load)
{
    AUTO_FREE uint8_t *chunk = mem_resize(NULL, WRITE_SIZE + sizeof(struct head), 1);
    size_t used = 0;
    VECTOR_EACH (entry, &load->entries) {
        const uint8_t *record = load->bytes.items + entry->offset;
        prefetch_after(load, entry);
        memcpy(chunk + used, &(struct head){entry->key, entry->size}, sizeof(struct head));
        used += sizeof(struct head);
        if (used + entry->size <= WRITE_SIZE) {
            memcpy(chunk + used, record, entry->size);
            used += entry->size;
        } else {
            fwrite(chunk, 1, used, sorter->file);
            fwrite(record, 1, entry->size, sorter->file);
            used = 0;
        }
    }
    fwrite(chunk, 1, used, sorter->file);
    return fflush(sorter->file) != 0 || ferror(sorter->file) ? file_error(errno) : NULL;
}

static struct error *spill(struct sorter *sorter, struct load *load)
{
    if (load->entries.count == 0)
        return NULL;
    if (!sorter->file)
        TRY(file_open_temporary(&sorter->file));
    sort_load(load);
    TRY(write_entries(sorter, load));
    /* Records that came in order make one run. */
    if (sorter->runs.count == 0 || load->entries.items[0].key < sorter->last_key) {
        uint64_t start = sorter->runs.count ? vector_last(&sorter->runs).end : 0;
        vector_push(&sorter->runs, {.offset = start, .end = start});
    }
    vector_last(&sorter->runs).end += load->bytes.count + load->entries.count * sizeof(struct head);
    sorter->last_key = vector_last(&load->entries).key;
    load->entries.count = load->bytes.count = 0;
    return NULL;
}

static void *spill_aside(void *argument)
{
    struct sorter *sorter = argument;
    sorter->error = spill(sorter, &sorter->spilling);
    return NULL;
}

static struct error *start_spill(struct sorter *sorter)
{
    TRY(await_spill(sorter));
    struct load full = sorter->filling;
    sorter->filling = sorter->spilling;
    sorter->spilling = full;
    sorter->is_spilling = pthread_create(&sorter->thread, NULL, spill_aside, sorter) == 0;
    return sorter->is_spilling ? NULL : spill(sorter, &sorter->spilling);
}

struct error *sorter_add(struct sorter *sorter, int64_t key, const void *bytes, size_t size)
{
    struct load *load = &sorter->filling;
    size_t used = 2 * (load->bytes.count + size) + 3 * sizeof(struct entry) * load->entries.count;
    if (used > sorter->memory && load->entries.count > 0)
        TRY(start_spill(sorter));
    size_t offset = load->bytes.count;
    vector_append(&load->bytes, bytes, size);
    vector_push(&load->entries, {key, (uint32_t)offset, (uint32_t)size});
    return NULL;
}

static struct error *read_file(struct sorter *sorter, struct run *run, uint8_t *to, size_t size)
{
    errno = 0;
    if (!file_read_at(fileno(sorter->file), run->offset, to, size))
        return file_error(errno);
    run->offset += size;
    return NULL;
}

/* Points `*bytes` at the next `size` of the run. */
static struct error *take(struct sorter *sorter, struct run *run, size_t size,
                          const uint8_t **bytes)
{
    size_t held = run->filled - run->at;
    if (size > sorter->read_size) {
        vector_reserve(&sorter->filling.bytes, size);
        *bytes = memcpy(sorter->filling.bytes.items, run->buffer + run->at, held);
        run->at = run->filled;
        return read_file(sorter, run, sorter->filling.bytes.items + held, size - held);
    }
    if (size > held) {
        size_t more = LEAST(sorter->read_size - held, run->end - run->offset);
        memmove(run->buffer, run->buffer + run->at, held);
        run->at = 0;
        run->filled = held + more;
        TRY(read_file(sorter, run, run->buffer + held, more));
    }
    *bytes = run->buffer + run->at;
    run->at += size;
    return NULL;
}

static struct error *take_head(struct sorter *sorter, struct run *run)
{
    const uint8_t *bytes = run->buffer;
    TRY(take(sorter, run, sizeof run->head, &bytes));
    memcpy(&run->head, bytes, sizeof run->head);
    return NULL;
}

static bool goes_first(const struct run *a, const struct run *b)
{
    return a->head.key < b->head.key || (a->head.key == b->head.key && a < b);
}

static void sift_down(struct sorter *sorter, size_t at)
{
    struct run **heap = sorter->heap.items;
    for (size_t child; (child = 2 * at + 1) < sorter->heap.count; at = child) {
        child += child + 1 < sorter->heap.count && goes_first(heap[child + 1], heap[child]);
        if (goes_first(heap[at], heap[child]))
            return;
        struct run *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static struct error *start_merging(struct sorter *sorter)
{
    TRY(spill(sorter, &sorter->filling));
    load_free(&sorter->filling);
    load_free(&sorter->spilling);
    size_t share = LEAST(sorter->memory / sorter->runs.count, (size_t)GREATEST_READ);
    sorter->read_size = GREATEST(share, (size_t)LEAST_READ);
    VECTOR_EACH (run, &sorter->runs) {
        run->buffer = mem_alloc(sorter->read_size, 1);
        TRY(take_head(sorter, run));
        vector_push(&sorter->heap, run);
    }
    for (size_t at = sorter->heap.count / 2; at-- > 0;)
        sift_down(sorter, at);
    return NULL;
}

static struct error *start_reading(struct sorter *sorter)
{
    sorter->is_reading = true;
    TRY(await_spill(sorter));
    if (sorter->file)
        return start_merging(sorter);
    sort_load(&sorter->filling);
    return NULL;
}

static struct error *advance_top(struct sorter *sorter)
{
    struct run *run = sorter->heap.items[0];
    if (run->at < run->filled || run->offset < run->end)
        TRY(take_head(sorter, run));
    else
        sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
    sift_down(sorter, 0);
    return NULL;
}

bool sorter_next(struct sorter *sorter, int64_t *key, struct cursor *record, struct error **error)
{
    *error = sorter->is_reading ? NULL : start_reading(sorter);
    if (!*error && sorter->next_entry < sorter->filling.entries.count) {
        const struct entry *entry = &sorter->filling.entries.items[sorter->next_entry++];
        prefetch_after(&sorter->filling, entry);
        *key = entry->key;
        *record = cursor_over(sorter->filling.bytes.items + entry->offset, entry->size);
        return true;
    }
    if (!*error && sorter->has_taken_top)
        *error = advance_top(sorter);
    sorter->has_taken_top = !*error && sorter->heap.count > 0;
    if (!sorter->has_taken_top)
        return false;
    struct run *run = sorter->heap.items[0];
    *key = run->head.key;
    *record = cursor_over(NULL, run->head.size);
    *error = take(sorter, run, record->size, &record->bytes);
    return !*error;
}
