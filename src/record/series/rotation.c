#include "record/series/rotation.h"

#include "base/clock.h"
#include "base/exhaustion.h"
#include "record/series/reel.h"

enum { LONGEST_BACKLOG = 2 };

static struct draft *new_draft(const struct rotation *rotation)
{
    struct draft *draft = NEW(struct draft);
    draft->realtime_ns = clock_ns(CLOCK_REALTIME);
    draft->path =
        shelf_draft_path(&rotation->shelf, rotation->options->keep_ns ? DRAFT_SLICE : DRAFT_PROFILE,
                         draft->realtime_ns);
    return draft;
}

/* What kills a service, such as the end of its memory, often kills its flight recorder too. */
static void recover(struct shelf *shelf)
{
    AUTO(reel_free) struct reel reel = {0};
    AUTO_FREE char *path = NULL;
    shelf_recover(shelf, &reel.slices);
    if (reel.slices.count == 0)
        return;
    struct error *error =
        reel_save(&reel, shelf, "tare was killed, and its next start found this", &path);
    /* They are all there is of that end, so they wait for a start that has room. */
    if (error && error->system_errno)
        reel_forget(&reel);
    error_free(error);
}

struct error *rotation_open(struct rotation *rotation, const struct series_options *options,
                            const char *path)
{
    rotation->options = options;
    rotation->next_turn = INT64_MAX;
    rotation->triggers.thresholds = &options->thresholds;
    rotation->shelf =
        (struct shelf){.most_bytes = options->most_bytes, .compresses = options->compresses};
    exhaustion_name_output(path);
    TRY(shelf_open(&rotation->shelf, path));
    recover(&rotation->shelf);
    rotation->namer = shared_namer_new();
    struct draft *draft = rotation->draft = new_draft(rotation);
    TRY(output_create(draft->path, &draft->output));
    TRY(sink_open_in_series(draft->path, &draft->output, rotation->namer, &draft->sink));
    return finisher_start(&rotation->shelf, options->keep_ns, &rotation->finisher);
}

void rotation_free(struct rotation *rotation)
{
    AUTO_FREE char *path = NULL;
    AUTO_FREE struct draft *draft = rotation->draft;
    if (rotation->finisher)
        error_free(rotation_close(rotation, &path));
    if (draft && draft->sink)
        error_free(sink_close(draft->sink));
    if (draft && draft->output)
        output_discard(draft->output);
    if (draft)
        free(draft->path);
    shared_namer_drop(rotation->namer);
    shelf_free(&rotation->shelf);
    free(rotation->save_reason);
    free(rotation->triggers.reason);
}

void rotation_start_clock(struct rotation *rotation, int64_t time)
{
    rotation->next_turn = time + rotation->options->length_ns;
}

void rotation_request(struct rotation *rotation, const char *reason)
{
    if (!rotation->save_reason)
        rotation->save_reason = mem_strdup(reason);
}

/* In a storm of slow requests one save follows another without overlap, and so none is missed. */
bool rotation_is_due(struct rotation *rotation, int64_t time)
{
    if (rotation->triggers.reason && time >= rotation->triggers_held_until) {
        rotation->triggers_held_until = time + rotation->options->keep_ns;
        rotation_request(rotation, rotation->triggers.reason);
        free(TAKE(rotation->triggers.reason));
    }
    return (rotation->save_reason || time >= rotation->next_turn) &&
           finisher_backlog(rotation->finisher) < LONGEST_BACKLOG;
}

void rotation_end_draft(struct rotation *rotation, int64_t time)
{
    rotation->draft->end_ts = time;
    rotation->draft->save_reason = TAKE(rotation->save_reason);
    finisher_add(rotation->finisher, TAKE(rotation->draft));
}

void rotation_begin_draft(struct rotation *rotation, int64_t time)
{
    int64_t length = rotation->options->length_ns;
    if (time >= rotation->next_turn)
        rotation->next_turn = time + length - (time - rotation->next_turn) % length;
    rotation->number++;
    struct draft *draft = rotation->draft = new_draft(rotation);
    draft->failure =
        sink_open_in_series(draft->path, &draft->output, rotation->namer, &draft->sink);
}

struct error *rotation_close(struct rotation *rotation, char **path)
{
    return finisher_stop(TAKE(rotation->finisher), path);
}
