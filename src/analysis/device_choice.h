/* Which ranks, devices and steps a view of accelerators is about. All zeroes is all of them. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

/* An empty list is no condition. */
typedef VECTOR(int64_t) number_list;

/* A view lists the keys that its --by takes. These come first, and its own from BY_OWN on. */
#define PLACE_KEYS "rank", "device", "step"
enum { BY_RANK = 1, BY_DEVICE = 2, BY_STEP = 4, BY_OWN = 8 };

struct device_choice {
    number_list ranks, devices, steps;
    unsigned by; /* a bit for each key that was given, by its place in the view's list */
};

static inline bool number_is_chosen(const number_list *list, int64_t number)
{
    VECTOR_EACH (chosen, list) {
        if (*chosen == number)
            return true;
    }
    return list->count == 0;
}

static inline void device_choice_free(struct device_choice *choice)
{
    vector_free(&choice->ranks);
    vector_free(&choice->devices);
    vector_free(&choice->steps);
}
