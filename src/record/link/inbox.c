#include "record/link/inbox.h"

#define WORD sizeof(uint64_t)

void inbox_init(struct inbox *inbox, struct wire_segment segment)
{
    *inbox = (struct inbox){
        .segment = segment,
        .progress = mem_alloc(segment.buffer_count, sizeof *inbox->progress),
    };
}

void inbox_free(struct inbox *inbox)
{
    free(inbox->progress);
    vector_free(&inbox->words);
    vector_free(&inbox->letters);
}

static struct wire_record *record_at(const struct inbox *inbox, size_t offset)
{
    return (struct wire_record *)&inbox->words.items[offset];
}

static void take_records(struct inbox *inbox, const uint8_t *bytes, size_t size, int64_t latest)
{
    size_t offset = inbox->words.count;
    vector_append(&inbox->words, bytes, size / WORD);
    while (size > 0) {
        struct wire_record *record = record_at(inbox, offset);
        if (size < sizeof *record || record->size < sizeof *record || record->size > size ||
            record->size % WORD != 0) {
            inbox->skipped++;
            return;
        }
        if (record->time > latest)
            record->time = latest;
        vector_push(&inbox->letters, (struct letter){record->time, offset});
        offset += record->size / WORD;
        size -= record->size;
    }
}

static void collect_buffer(struct inbox *inbox, uint32_t index, inbox_deadline *deadline)
{
    struct wire_buffer *buffer = &inbox->segment.buffers[index];
    uint32_t *read = &inbox->progress[index].read;
    uint64_t claim = atomic_load_explicit(&buffer->claim, memory_order_acquire);
    uint32_t used = wire_claim_used(claim);
    if (used < *read || used > sizeof buffer->records || used % WORD != 0) {
        inbox->skipped++;
        *read = 0;
        buffer->claim = 0;
        return;
    }
    if (used > *read)
        take_records(inbox, buffer->records + *read, used - *read, deadline());
    *read = used;
    /* If a writer has come in between, the buffer is emptied another time. */
    if (used && !wire_claim_holder(claim) &&
        atomic_compare_exchange_strong(&buffer->claim, &claim, 0))
        *read = 0;
}

static int compare_letters(const void *left, const void *right)
{
    const struct letter *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static void keep_from(struct inbox *inbox, size_t first)
{
    __typeof__(inbox->words) kept = {0};
    for (size_t i = first; i < inbox->letters.count; i++) {
        struct letter letter = inbox->letters.items[i];
        const struct wire_record *record = record_at(inbox, letter.offset);
        inbox->letters.items[i - first] = (struct letter){letter.time, kept.count};
        vector_append(&kept, record, record->size / WORD);
    }
    inbox->letters.count -= first;
    vector_free(&inbox->words);
    inbox->words = kept;
}

void inbox_collect(struct inbox *inbox, inbox_deadline *deadline)
{
    keep_from(inbox, inbox->delivered);
    inbox->delivered = 0;
    for (uint32_t index = 0; index < inbox->segment.buffer_count; index++)
        collect_buffer(inbox, index, deadline);
    vector_sort(&inbox->letters, compare_letters);
}

void inbox_deliver(struct inbox *inbox, int64_t horizon, inbox_reader *reader, void *context)
{
    while (inbox->delivered < inbox->letters.count &&
           inbox->letters.items[inbox->delivered].time < horizon)
        reader(context, record_at(inbox, inbox->letters.items[inbox->delivered++].offset));
}

void inbox_free_abandoned(struct inbox *inbox, bool (*is_gone)(int32_t tid))
{
    for (uint32_t index = 0; index < inbox->segment.buffer_count; index++) {
        _Atomic uint64_t *shared = &inbox->segment.buffers[index].claim;
        uint64_t claim = *shared;
        uint32_t holder = wire_claim_holder(claim);
        bool unchanged = claim == inbox->progress[index].last_claim;
        inbox->progress[index].last_claim = claim;
        if (unchanged && holder && holder != WIRE_UNKNOWN_HOLDER &&
            (holder > INT32_MAX || is_gone((int32_t)holder)))
            atomic_compare_exchange_strong(shared, &claim, wire_claim(0, wire_claim_used(claim)));
    }
}
