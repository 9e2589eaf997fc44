/* Pairs the ends of ranges, and makes markers of them. */
#pragma once

#include "record/devices/sheet.h"

/* All zeroes is an empty one. */
struct open_ranges {
    struct map pushed;     /* by thread: those that are open, outermost first */
    struct map started;    /* by a hash of the image, the plug-in and the id */
    struct map next_steps; /* by image */
};

/* False if the step is unknown. An end without a start is passed over, as after a delay. */
bool ranges_step(struct open_ranges *ranges, struct sheet *sheet, struct origin origin,
                 enum wire_range_step step, const struct wire_range *range, const char *name);
/* Adds those that are open as unfinished. */
void ranges_add_open(const struct open_ranges *ranges, struct sheet *sheet);
void ranges_free(struct open_ranges *ranges);
