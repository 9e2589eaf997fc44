/* Memory that the recorder offers, by its address: the id of a System V segment, or an absolute
 * path. All async-signal-safe. */
#pragma once

#include "agent/pages.h"

#include <sys/types.h>

/* -1 for the address of a file. */
int shared_memory_id(const char *address);
/* From now on maps only segments of this user's or of root's. */
void shared_memory_distrust_others(void);
/* Empty if it cannot be had. It takes the place of `spare`, if that has its size. */
struct pages shared_memory_map(const char *address, struct pages spare);
/* Gives it back. The addresses stay writable, and hold zeroes. */
void shared_memory_blank(struct pages mapped);

bool shared_memory_is_in_reach(const char *address);
/* Lets that user attach the segment, in place of the present one. */
void shared_memory_admit(uid_t user, int id, size_t size);
