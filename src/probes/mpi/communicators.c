#include "probes/mpi/communicators.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROUTES = 1 << 20, LONGEST_RANKS_TEXT = 2000 };

/* All communicators of the same ranks share one. */
struct group {
    struct entry by_hash;
    int *members;
    uint32_t communicators;
};

struct route {
    struct entry by_ends;
    uint64_t messages;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table communicators, groups;
static struct communicator *_Atomic world;
static struct entry *unused;
static size_t route_count;

static uint64_t hash_members(const int *members, int count)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (int i = 0; i < count; i++) {
        hash = (hash ^ (uint32_t)members[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash;
}

static wire_text_id list_members(const int *members, int count)
{
    char text[LONGEST_RANKS_TEXT + sizeof ", -2147483648, ...]"];
    int size = 0, listed = 0;
    for (; listed < count && size < LONGEST_RANKS_TEXT; listed++)
        size += snprintf(text + size, sizeof text - (size_t)size, "%s%d", listed ? ", " : "[",
                         members[listed]);
    snprintf(text + size, sizeof text - (size_t)size, "%s]", listed < count ? ", ..." : "");
    return plugin_text(text);
}

/* It takes the members. Call it with the lock. */
static struct group *find_group(uint64_t hash, int *members)
{
    struct group *group = table_find(&groups, hash, NULL);
    if (!group && (group = calloc(1, sizeof *group))) {
        *group = (struct group){.by_hash.key = hash, .members = members};
        if (table_add(&groups, &group->by_hash))
            return group;
        free(group);
        group = NULL;
    }
    free(members);
    return group;
}

/* Both sides of one between two groups get the same sum. */
static uint64_t hash_own_side(mpi_word handle)
{
    int count = 0, *members = library_members(handle, false, &count);
    uint64_t hash = members ? hash_members(members, count) : 0;
    free(members);
    return hash;
}

/* Call it with the lock. */
static struct communicator *add(struct communicator made, uint64_t hash, int *members)
{
    struct group *group = find_group(hash, members);
    if (!group)
        return NULL;
    struct communicator *added = table_take_spare(&unused, sizeof *added);
    if (!added)
        return NULL;
    char name[32];
    snprintf(name, sizeof name, "%012" PRIx64 "#%" PRIu32, hash >> 16, group->communicators++);
    *added = made;
    added->peers = group;
    added->name = plugin_text(made.by_handle.key == mpi_abi.world ? "world" : name);
    if (table_add(&communicators, &added->by_handle))
        return added;
    free(added);
    return NULL;
}

static struct communicator *introduce(mpi_word handle)
{
    struct communicator made = {.by_handle.key = handle,
                                .users = 1,
                                .own_rank = library_own_rank(handle),
                                .is_between_groups = library_is_between_groups(handle)};
    int *members = library_members(handle, made.is_between_groups, &made.size);
    if (!members)
        return NULL;
    uint64_t hash = hash_members(members, made.size);
    if (made.is_between_groups)
        hash += hash_own_side(handle);
    else
        made.ranks_text = list_members(members, made.size);
    pthread_mutex_lock(&lock);
    struct communicator *found = table_find(&communicators, handle, NULL);
    if (found)
        free(members);
    else
        found = add(made, hash, members);
    pthread_mutex_unlock(&lock);
    return found;
}

struct communicator *communicator_known(mpi_word handle)
{
    if (handle == mpi_abi.world)
        return world;
    pthread_mutex_lock(&lock);
    struct communicator *found = table_find(&communicators, handle, NULL);
    pthread_mutex_unlock(&lock);
    return found;
}

struct communicator *communicator_of(mpi_word handle)
{
    struct communicator *found = communicator_known(handle);
    if (found)
        return found;
    found = introduce(handle);
    if (handle == mpi_abi.world)
        world = found;
    return found;
}

void communicator_forget(mpi_word handle)
{
    pthread_mutex_lock(&lock);
    struct communicator *found = table_find(&communicators, handle, NULL);
    if (found)
        table_remove(&communicators, &found->by_handle);
    pthread_mutex_unlock(&lock);
    communicator_drop(found);
}

void communicator_keep(struct communicator *communicator)
{
    if (communicator)
        communicator->users++;
}

void communicator_drop(struct communicator *communicator)
{
    if (!communicator || --communicator->users > 0)
        return;
    pthread_mutex_lock(&lock);
    route_count -= communicator->routes.count;
    table_free(&communicator->routes);
    table_put_spare(&unused, &communicator->by_handle);
    pthread_mutex_unlock(&lock);
}

int32_t communicator_world_rank(const struct communicator *communicator, int rank)
{
    bool is_member = rank >= 0 && rank < communicator->size;
    return is_member && communicator->peers->members[rank] >= 0 ? communicator->peers->members[rank]
                                                                : WIRE_NONE;
}

static struct route *add_route(struct communicator *communicator, uint64_t key)
{
    struct route *route = route_count < MOST_ROUTES ? malloc(sizeof *route) : NULL;
    if (!route)
        return NULL;
    *route = (struct route){.by_ends.key = key};
    route_count++;
    if (table_add(&communicator->routes, &route->by_ends))
        return route;
    free(route);
    return NULL;
}

uint64_t communicator_count(struct communicator *communicator, int peer, int tag, bool is_receive,
                            int step)
{
    uint64_t key = (uint64_t)is_receive << 63 | (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag;
    pthread_mutex_lock(&lock);
    struct route *route = table_find(&communicator->routes, key, NULL);
    if (!route)
        route = add_route(communicator, key);
    uint64_t count = route ? route->messages += (uint64_t)step : 0;
    pthread_mutex_unlock(&lock);
    return count;
}
