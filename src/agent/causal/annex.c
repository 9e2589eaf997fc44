#include "agent/causal/annex.h"

#include "agent/channel.h"
#include "agent/lifecycle.h"
#include "agent/next.h"
#include "wire/kernel.h"

enum { PATIENCE_YIELDS = 10000 };

struct wire_causal *annex;

void annex_open(void)
{
    struct pages mapped = channel_map_annex(WIRE_LIBRARY_ANNEX);
    struct wire_causal *shared = mapped.memory;
    if (mapped.size >= sizeof *shared && shared->magic == WIRE_CAUSAL_MAGIC)
        annex = shared;
}

/* Only as much of the text counts as a row can hold. */
static bool has_text(const struct wire_title *title, const char *text)
{
    for (size_t i = 0; i < sizeof title->text - 1; i++) {
        if (title->text[i] != text[i])
            return false;
        if (!text[i])
            break;
    }
    return true;
}

static bool take_row(struct wire_title *title, uint32_t kind, const char *text)
{
    uint32_t free_row = WIRE_TITLE_FREE;
    if (title->state != free_row ||
        !atomic_compare_exchange_strong(&title->state, &free_row, WIRE_TITLE_BEING_WRITTEN))
        return false;
    title->kind = kind;
    for (size_t i = 0; i < sizeof title->text - 1 && text[i]; i++)
        title->text[i] = text[i];
    title->state = WIRE_TITLE_READY;
    return true;
}

int annex_title(struct wire_title *table, int capacity, uint32_t kind, const char *text)
{
    for (int row = 0; row < capacity; row++) {
        struct wire_title *title = &table[row];
        if (take_row(title, kind, text))
            return row;
        /* Its writer may have been killed. */
        for (int i = 0; title->state == WIRE_TITLE_BEING_WRITTEN && i < PATIENCE_YIELDS; i++)
            KERNEL(SYS_sched_yield);
        if (title->state == WIRE_TITLE_READY && title->kind == kind && has_text(title, text))
            return row;
    }
    return -1;
}

struct wire_point *annex_point(int kind, const char *name)
{
    if (!lifecycle_start() || !annex || !name || kind < WIRE_POINT_THROUGHPUT ||
        kind > WIRE_POINT_END)
        return NULL;
    int row = annex_title(annex->point_titles, WIRE_POINTS, (uint32_t)kind, name);
    return row < 0 ? NULL : &annex->points[row];
}

/* What coz.h looks for. Its other functions tell of waits, which need no telling here. */
struct wire_point *_coz_get_counter(int kind, const char *name);

HOOK struct wire_point *_coz_get_counter(int kind, const char *name)
{
    return annex_point(kind, name);
}
