#include "runtime/pages.h"

#include <sys/mman.h>

enum {
    FIRST_PAGE = 4096,
    LARGEST_USUAL_PAGE = 1024 * 1024,
    LARGEST_RECORD = 1024 * 1024 * 1024,
    WORD = sizeof(uint64_t),
};

struct shelved_page {
    struct shelved_page *older;
    struct wire_page page; /* its records follow */
};

static _Atomic uint32_t last_id;

static struct wire_page *new_page(const struct page_writer *writer, size_t record_size)
{
    size_t bytes = FIRST_PAGE;
    while (bytes < sizeof(struct shelved_page) + record_size ||
           (writer->page && bytes < 2 * (size_t)writer->page->size && bytes < LARGEST_USUAL_PAGE))
        bytes *= 2;
    struct shelved_page *added =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (added == MAP_FAILED)
        return NULL;
    added->page = (struct wire_page){
        .magic = WIRE_TOTALS_MAGIC,
        .version = WIRE_TOTALS_VERSION,
        .header_size = sizeof added->page,
        .size = bytes - offsetof(struct shelved_page, page),
        .used = sizeof added->page,
    };
    struct shelved_page *older = PEEK(writer->shelf->newest);
    do {
        added->older = older;
    } while (!atomic_compare_exchange_weak(&writer->shelf->newest, &older, added));
    return &added->page;
}

void *page_start_record(struct page_writer *writer, enum wire_total_kind kind, size_t fixed_size,
                        size_t tail_size)
{
    size_t size = (fixed_size + tail_size + WORD - 1) / WORD * WORD;
    if (size > LARGEST_RECORD)
        return NULL;
    if (!writer->page || size > writer->page->size - PEEK(writer->page->used)) {
        struct wire_page *page = new_page(writer, size);
        if (!page)
            return NULL;
        writer->page = page;
    }
    struct wire_total *record = (void *)((char *)writer->page + PEEK(writer->page->used));
    *record = (struct wire_total){
        .size = size,
        .kind = kind,
        .tail_offset = fixed_size,
        .id = atomic_fetch_add_explicit(&last_id, 1, memory_order_relaxed) + 1,
    };
    return record;
}

void page_publish(struct page_writer *writer, const struct wire_total *record)
{
    uint32_t used = PEEK(writer->page->used) + record->size;
    atomic_store_explicit(&writer->page->used, used, memory_order_release);
}

struct page_copy *shelf_copy(struct shelf *shelf, struct region *region, struct page_copy *others)
{
    for (struct shelved_page *at = atomic_load(&shelf->newest); at; at = at->older) {
        size_t used = atomic_load_explicit(&at->page.used, memory_order_acquire);
        uint64_t *words = REGION_NEW(region, uint64_t, used / WORD);
        const uint64_t *live = (const void *)&at->page;
        /* A word at a time, so that no field is torn. */
        for (size_t i = 0; i < used / WORD; i++)
            words[i] = __atomic_load_n(&live[i], __ATOMIC_RELAXED);
        struct page_copy *copy = REGION_NEW(region, struct page_copy, 1);
        *copy = (struct page_copy){words, used, others};
        others = copy;
    }
    return others;
}
