#include "record/stages/timebase.h"

#include <stdbool.h>

enum { MOST_MOMENTS = 16 * 1024 };

#define LATEST (INT64_C(1) << 62)

void timebase_add(struct timebase *timebase, struct wire_moment moment)
{
    __auto_type moments = &timebase->moments;
    if (moments->count > 0 &&
        (moment.ticks <= vector_last(moments).ticks || moment.ns <= vector_last(moments).ns))
        return;
    /* Old times are seldom asked for, so the older half loses every other moment. */
    if (moments->count == MOST_MOMENTS) {
        size_t kept = 0;
        for (size_t i = 0; i < MOST_MOMENTS; i += i < MOST_MOMENTS / 2 ? 2 : 1)
            moments->items[kept++] = moments->items[i];
        moments->count = kept;
    }
    vector_push(moments, moment);
}

void timebase_free(struct timebase *timebase)
{
    vector_free(&timebase->moments);
}

static void choose_line(struct timebase *timebase, int64_t time, bool is_ticks)
{
    const struct wire_moment *moments = timebase->moments.items;
    size_t last = timebase->moments.count - 1;
    size_t high = BISECT(i, last > 0, last, (is_ticks ? moments[i].ticks : moments[i].ns) <= time);
    size_t low = high - (high > 0);
    timebase->from = moments[low];
    timebase->to = moments[high];
    double ticks = (double)(moments[high].ticks - moments[low].ticks);
    timebase->ns_per_tick = ticks > 0 ? (double)(moments[high].ns - moments[low].ns) / ticks : 1;
}

static int64_t bounded(int64_t time)
{
    return time < 0 ? 0 : LEAST(time, LATEST);
}

static int64_t moved(int64_t time, double distance)
{
    const double farthest = (double)LATEST / 2;
    return bounded(time + (int64_t)(distance < -farthest ? -farthest : LEAST(distance, farthest)));
}

int64_t timebase_ns(struct timebase *timebase, enum wire_clock clock, int64_t ticks)
{
    ticks = bounded(ticks);
    if (clock == WIRE_MONOTONIC_CLOCK)
        return ticks;
    if (ticks < timebase->from.ticks || ticks >= timebase->to.ticks)
        choose_line(timebase, ticks, true);
    return moved(timebase->from.ns, (double)(ticks - timebase->from.ticks) * timebase->ns_per_tick);
}

int64_t timebase_ticks(struct timebase *timebase, enum wire_clock clock, int64_t ns)
{
    ns = bounded(ns);
    if (clock == WIRE_MONOTONIC_CLOCK)
        return ns;
    if (ns < timebase->from.ns || ns >= timebase->to.ns)
        choose_line(timebase, ns, false);
    return moved(timebase->from.ticks, (double)(ns - timebase->from.ns) / timebase->ns_per_tick);
}
