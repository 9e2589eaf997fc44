/* Four clerks add up orders, and share a cache of prices that come from a slow service. They are no
 * faster than one clerk. docs/guides/waiting.md finds out why, and -DCURED builds it without the
 * fault. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLERKS = 4, ITEMS_EACH = 25, ROUND_TRIP_US = 4000 };

struct order {
    int first_item;
    long total;
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static int cache[CLERKS * ITEMS_EACH];

/* The sleep stands for a request to another machine. */
static int fetch_price(int item)
{
    usleep(ROUND_TRIP_US);
    return 100 + item;
}

static int look_up(int item)
{
    pthread_mutex_lock(&cache_lock);
    int price = cache[item];
    if (price == 0) {
#ifdef CURED
        pthread_mutex_unlock(&cache_lock);
        price = fetch_price(item);
        pthread_mutex_lock(&cache_lock);
#else
        price = fetch_price(item);
#endif
        cache[item] = price;
    }
    pthread_mutex_unlock(&cache_lock);
    return price;
}

static void *add_up(void *argument)
{
    struct order *order = argument;
    for (int i = 0; i < ITEMS_EACH; i++)
        order->total += look_up(order->first_item + i);
    return NULL;
}

int main(void)
{
    pthread_t clerks[CLERKS];
    struct order orders[CLERKS];
    for (int i = 0; i < CLERKS; i++) {
        orders[i] = (struct order){.first_item = i * ITEMS_EACH};
        if (pthread_create(&clerks[i], NULL, add_up, &orders[i]) != 0)
            abort();
    }
    long total = 0;
    for (int i = 0; i < CLERKS; i++) {
        pthread_join(clerks[i], NULL);
        total += orders[i].total;
    }
    printf("total %ld\n", total);
    return 0;
}
