#include "base/exhaustion.h"

#include "base/litter.h"
#include "base/memory.h"

#include <ctype.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_STEPS = 4 };

static void (*_Atomic steps[MOST_STEPS])(void);
static const char *_Atomic message = "tare: out of memory\n";

void exhaustion_name_output(const char *path)
{
    static char text[PATH_MAX];
    static atomic_bool is_taken;
    if (atomic_exchange(&is_taken, true))
        return;
    snprintf(text, sizeof text, "tare: out of memory while writing %.4000s\n", path);
    for (char *at = text; at[1]; at++) {
        if (iscntrl((unsigned char)*at))
            *at = '?';
    }
    message = text;
}

void exhaustion_add_step(void (*step)(void))
{
    size_t i = 0;
    while (i < MOST_STEPS - 1 && steps[i] && steps[i] != step)
        i++;
    steps[i] = step;
}

void mem_exhausted(void)
{
    static atomic_bool has_begun;
    if (atomic_exchange(&has_begun, true)) {
        for (;;)
            pause();
    }
    fputs(message, stderr);
    litter_sweep();
    for (size_t i = MOST_STEPS; i-- > 0;) {
        void (*step)(void) = steps[i];
        if (step)
            step();
    }
    _exit(EXIT_FAILURE);
}
