#include "record/stages/roll.h"

#include "base/clock.h"
#include "record/link/outer_pid.h"

static void refresh(struct stream_context *context, struct image *image)
{
    roll_collect((struct roll *)context);
    image_index(image, &context->slate);
}

void roll_init(struct roll *roll, struct census *census)
{
    roll->context.census = roll->context.spans.census = census;
    roll->context.refresh = refresh;
}

void roll_free(struct roll *roll)
{
    VECTOR_EACH (stream, &roll->streams)
        stream_free(*stream);
    VECTOR_EACH (image, &roll->images)
        image_free(*image);
    vector_free(&roll->streams);
    vector_free(&roll->images);
    vector_free(&roll->running);
    map_free(&roll->image_by_serial);
    map_free(&roll->newest_by_pid);
    map_free(&roll->first_by_tid);
    spans_free(&roll->context.spans);
    timebase_free(&roll->context.timebase);
}

void roll_add(struct roll *roll, struct image *image)
{
    vector_push(&roll->images, image);
    vector_push(&roll->running, image);
    if (!image->pid)
        return;
    union map_value *newest = map_insert(&roll->newest_by_pid, (uint32_t)image->pid, NULL);
    const struct image *rival = newest->pointer;
    if (!rival || image->shelves || rival->owner.image < image->owner.image)
        newest->pointer = image;
}

static struct image *image_of(struct roll *roll, const struct wire_owner *owner)
{
    struct image *image = map_pointer(&roll->image_by_serial, owner->image);
    if (image)
        return image;
    image = image_new(owner, slate_outer_pid(&roll->context.slate, owner));
    if (!image->pid)
        image->ended_at = clock_now();
    map_insert(&roll->image_by_serial, owner->image, NULL)->pointer = image;
    roll_add(roll, image);
    return image;
}

static pid_t our_tid(const struct roll *roll, const struct image *image, pid_t inner)
{
    if (!slate_is_foreign(&roll->context.slate, &image->owner))
        return inner;
    if (inner == image->owner.pid || !image->pid)
        return image->pid;
    return outer_tid(image->pid, inner);
}

static void add_stream(struct roll *roll, struct stream *stream)
{
    vector_push(&roll->streams, stream);
    union map_value *first = map_insert(&roll->first_by_tid, (uint32_t)stream->tid, NULL);
    struct stream *earlier = NULL;
    stream->later = first->pointer;
    while (stream->tid && stream->later && stream->later->serial < stream->serial) {
        earlier = stream->later;
        stream->later = earlier->later;
    }
    if (earlier)
        earlier->later = stream;
    else
        first->pointer = stream;
}

static void remove_stream(struct roll *roll, struct stream *stream)
{
    union map_value *first = map_find(&roll->first_by_tid, (uint32_t)stream->tid);
    struct stream *earlier = first->pointer;
    while (earlier != stream && earlier->later != stream)
        earlier = earlier->later;
    if (earlier != stream)
        earlier->later = stream->later;
    else if (stream->later)
        first->pointer = stream->later;
    else
        map_remove(&roll->first_by_tid, (uint32_t)stream->tid);
    stream_free(stream);
}

void roll_collect(struct roll *roll)
{
    struct slate *slate = &roll->context.slate;
    AUTO_VECTOR block_list fresh = {0};
    slate_take_fresh(slate, &fresh);
    VECTOR_EACH (index, &fresh) {
        struct wire_block header;
        memcpy(&header, wire_block_at(slate->shared, *index), sizeof header);
        if (header.kind != WIRE_PAGE_BLOCK && header.kind != WIRE_LOG_BLOCK) {
            catalog_count(roll->context.census->catalog, STAT_SKIPPED_RECORDS, 1);
            continue;
        }
        struct image *image = image_of(roll, &header.owner);
        if (header.kind == WIRE_PAGE_BLOCK)
            vector_push(&image->blocks, {*index, 0});
        else
            add_stream(roll, stream_new(image, *index, &header, our_tid(roll, image, header.tid)));
    }
}

void roll_copy(struct roll *roll)
{
    roll_collect(roll);
    VECTOR_EACH (image, &roll->running) {
        image_index(*image, &roll->context.slate);
        image_copy(*image, &roll->context.slate);
    }
}

static void drop_retired(struct roll *roll)
{
    size_t kept = 0;
    VECTOR_EACH (image, &roll->images) {
        if ((*image)->is_retired)
            image_free(*image);
        else
            roll->images.items[kept++] = *image;
    }
    roll->images.count = kept;
}

void roll_turn(struct roll *roll, struct turn *turn)
{
    drop_retired(roll);
    spans_free(&roll->context.spans);
    VECTOR_EACH (image, &roll->running)
        image_turn(*image, &roll->context.timebase, turn);
    VECTOR_EACH (stream, &roll->streams)
        stream_turn(&roll->context, *stream, turn);
}

void roll_start_window(struct roll *roll, int64_t time)
{
    roll->context.spans.window_start = time;
    drop_retired(roll);
    roll_copy(roll);
    VECTOR_EACH (image, &roll->running)
        copy_start_window(&(*image)->totals, image_now(*image));
    VECTOR_EACH (stream, &roll->streams)
        stream_start_window(&roll->context, *stream);
}

/* Of the logs with its tid. The timer sampler may learn of a thread only from its first sample. */
static bool is_log_of(const struct stream *stream, const struct thread *thread)
{
    if (!stream->thread)
        return false;
    if (stream->thread->has_own_row)
        return stream->image->pid == thread->process->row.pid;
    return stream->thread->thread_id == thread->row.id;
}

const struct stream *roll_stream_at(struct roll *roll, const struct thread *thread, int64_t time)
{
    const struct stream *current = NULL;
    struct stream *stream = map_pointer(&roll->first_by_tid, (uint32_t)thread->row.tid);
    for (; stream; stream = stream->later) {
        stream_advance(&roll->context, stream, time);
        if (is_log_of(stream, thread))
            current = stream;
    }
    return current && time < current->image->ended_at ? current : NULL;
}

/* The agent tells of an exec only when it starts, which may be after the new program's timers have.
 * Those have the new name already. */
void roll_end_process(struct roll *roll, pid_t pid, int64_t time, const char *new_name)
{
    VECTOR_EACH (each, &roll->running) {
        struct image *image = *each;
        if (image->pid != pid || image->ended_at != NOT_YET)
            continue;
        image_index(image, &roll->context.slate);
        bool is_new = new_name && !image->shelves &&
                      strncmp(new_name, image->owner.name, sizeof image->owner.name - 1) == 0;
        if (image->start.ns > time || is_new)
            continue;
        image_process_id(image, roll->context.census);
        image->ended_at = time;
        image->seems_to_have_exited = !new_name;
    }
}

void roll_resume_process(struct roll *roll, pid_t pid)
{
    struct image *image = map_pointer(&roll->newest_by_pid, (uint32_t)pid);
    if (image && image->seems_to_have_exited) {
        image->ended_at = NOT_YET;
        image->seems_to_have_exited = false;
    }
}

static void notice_if_gone(struct roll *roll, struct image *image)
{
    if (image->gone_at != NOT_YET || !image->pid)
        return;
    struct image *newest = map_pointer(&roll->newest_by_pid, (uint32_t)image->pid);
    bool is_replaced = newest && newest != image;
    bool is_unreadable = image->shelves && image->ended_at != NOT_YET;
    if (!is_replaced && !is_unreadable && !process_is_gone(image->pid))
        return;
    image->gone_at = clock_now();
    if (is_replaced)
        image_index(newest, &roll->context.slate);
    if (is_replaced && newest->start.ns > 0 && newest->start.ns < image->gone_at)
        image->ended_at = LEAST(image->ended_at, newest->start.ns);
}

static void forget(struct map *map, uint32_t key, const struct image *image)
{
    if (map_pointer(map, key) == image)
        map_remove(map, key);
}

/* Such as the child of a fork that only runs another program. */
static void drop_if_useless(struct roll *roll, struct image *image)
{
    if (copy_is_of_use(&image->totals))
        return;
    size_t index = roll->images.count - 1;
    while (roll->images.items[index] != image)
        index--;
    memmove(&roll->images.items[index], &roll->images.items[index + 1],
            (--roll->images.count - index) * sizeof(struct image *));
    image_free(image);
}

static void retire_images(struct roll *roll, int64_t time)
{
    size_t kept = 0;
    VECTOR_EACH (each, &roll->running) {
        struct image *image = *each;
        if (image->gone_at > time) {
            roll->running.items[kept++] = image;
            continue;
        }
        image_retire(image, &roll->context.slate);
        forget(&roll->image_by_serial, image->owner.image, image);
        forget(&roll->newest_by_pid, (uint32_t)image->pid, image);
        roll->has_changed = true;
        drop_if_useless(roll, image);
    }
    roll->running.count = kept;
}

/* Reading may add streams and images, so the list is walked by index. */
static void read_streams(struct roll *roll, int64_t time, int64_t gone_by)
{
    VECTOR_EACH (image, &roll->running) {
        if ((*image)->gone_at <= gone_by)
            (*image)->ended_at = LEAST((*image)->ended_at, (*image)->gone_at);
    }
    for (size_t i = 0; i < roll->streams.count; i++) {
        struct stream *stream = roll->streams.items[i];
        if (stream->image->gone_at <= gone_by)
            stream_close(&roll->context, stream, stream->image->ended_at);
        else
            stream_advance(&roll->context, stream, time);
    }
    size_t kept = 0;
    VECTOR_EACH (stream, &roll->streams) {
        if ((*stream)->has_ended)
            remove_stream(roll, *stream);
        else
            roll->streams.items[kept++] = *stream;
    }
    roll->streams.count = kept;
}

static void notice_the_gone(struct roll *roll)
{
    VECTOR_EACH (image, &roll->running)
        notice_if_gone(roll, *image);
}

void roll_advance(struct roll *roll, int64_t time)
{
    notice_the_gone(roll);
    read_streams(roll, time, time);
    retire_images(roll, time);
}

void roll_finish(struct roll *roll, int64_t time)
{
    notice_the_gone(roll);
    roll_collect(roll);
    int64_t now = clock_now();
    read_streams(roll, time, now);
    retire_images(roll, now);
}
