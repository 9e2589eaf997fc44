/* Two threads take turns at the same addresses, with nothing that ThreadSanitizer takes for an
 * order between them. Only the kernel has put them in order. */
#include "runtime/region.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { ODD_SIZE = 100 * 1000, TURNS = 20 };

static atomic_int turn;
static atomic_uintptr_t last_address;
static atomic_bool was_reused;

static void use_a_block(void)
{
    struct memory_region region = {0};
    void *memory = region_take(&region, 1, ODD_SIZE);
    memset(memory, 1, ODD_SIZE);
    uintptr_t address = (uintptr_t)memory;
    if (atomic_exchange_explicit(&last_address, address, memory_order_relaxed) == address)
        atomic_store_explicit(&was_reused, 1, memory_order_relaxed);
    region_free(&region);
}

static void *take_turns(void *first)
{
    for (int mine = *(int *)first; mine < TURNS; mine += 2) {
        while (atomic_load_explicit(&turn, memory_order_relaxed) != mine)
            sched_yield();
        use_a_block();
        atomic_store_explicit(&turn, mine + 1, memory_order_relaxed);
    }
    return NULL;
}

int main(void)
{
    int even = 0, odd = 1;
    pthread_t other;
    pthread_create(&other, NULL, take_turns, &odd);
    take_turns(&even);
    pthread_join(other, NULL);
    return !was_reused;
}
