/* The program has neither a descriptor nor a variable that leads to the recorder. So this looks
 * through the user's System V segments for slates, and takes that of the nearest ancestor. */
#include "runtime/recorder.h"

#include "runtime/pages.h"
#include "runtime/views.h"
#include "wire/kernel.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

enum {
    MOST_GENERATIONS = 1024,
    SOME_ANCESTOR = MOST_GENERATIONS + 1,
    NO_ANCESTOR = INT_MAX,
    NAP_NS = 200000,
    NAPS_FOR_AN_ANSWER = 10000,

    SHARE_IN_RESERVE = 16,
};

struct candidate {
    struct wire_slate *slate;
    uint32_t block_count;
    int generations;
};

struct recorder recorder;

static struct wire_owner owner;
static uint32_t block_count;

static _Atomic uint32_t usable_blocks; /* the rest is the reserve, or cannot be mapped */

void recorder_nap(void)
{
    kernel_nap(NAP_NS);
}

static bool is_attended(struct wire_slate *slate)
{
    return PEEK(slate->recorder) & WIRE_RECORDER_LIVES;
}

bool recorder_listens(void)
{
    return recorder.slate && is_attended(recorder.slate);
}

/* 0 if it has none, or that cannot be read. */
static int parent_in(const char *stat_path)
{
    char text[128] = {0};
    long file = KERNEL(SYS_openat, AT_FDCWD, stat_path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    KERNEL(SYS_read, file, text, sizeof text - 1);
    KERNEL(SYS_close, file);
    /* "PID (NAME) STATE PARENT ..." */
    const char *rest = strrchr(text, ')');
    return rest && strlen(rest) > 4 ? (int)strtol(rest + 4, NULL, 10) : 0;
}

static int generations_in_proc(int ancestor)
{
    char path[32] = "/proc/self/stat";
    for (int generations = 1; generations <= MOST_GENERATIONS; generations++) {
        int parent = parent_in(path);
        if (parent <= 0)
            break;
        if (parent == ancestor)
            return generations;
        snprintf(path, sizeof path, "/proc/%d/stat", parent);
    }
    return NO_ANCESTOR;
}

static bool ask_if_ancestor(struct wire_slate *slate)
{
    uint32_t pid_space = kernel_pid_space();
    uint64_t question = (uint64_t)getpid() << 32 | pid_space;
    _Atomic uint64_t *asked = NULL;
    for (int naps = 0; pid_space && naps < NAPS_FOR_AN_ANSWER && is_attended(slate); naps++) {
        _Atomic uint64_t *place = &slate->questions[naps % WIRE_QUESTIONS];
        if (!asked && atomic_compare_exchange_strong(place, &(uint64_t){0}, question))
            asked = place;
        if (asked && PEEK(*asked) != question)
            break;
        recorder_nap();
    }
    return asked && atomic_exchange(asked, WIRE_NO_QUESTION) == WIRE_YES;
}

/* `creator` is 0 if it is outside this PID namespace. */
static int generations_to(struct wire_slate *slate, pid_t creator)
{
    if (slate->magic != WIRE_SLATE_MAGIC || slate->version != WIRE_SLATE_VERSION ||
        !is_attended(slate))
        return NO_ANCESTOR;
    if (creator == 0)
        return ask_if_ancestor(slate) ? SOME_ANCESTOR : NO_ANCESTOR;
    return creator == getppid() ? 1 : generations_in_proc(slate->recorder_in_proc);
}

/* Memory that another user can write would give that user a hold on this process. */
static bool looks_like_slate(const struct shmid_ds *segment)
{
    size_t blocks = segment->shm_segsz / WIRE_BLOCK_BYTES;
    return segment->shm_segsz % WIRE_BLOCK_BYTES == WIRE_SLATE_ODD_BYTES &&
           blocks >= WIRE_FEWEST_BLOCKS && blocks <= WIRE_MOST_BLOCKS &&
           segment->shm_perm.cuid == geteuid() && (segment->shm_perm.mode & 0777) == 0600;
}

static void consider(int index, struct candidate *best)
{
    struct shmid_ds segment;
    int id = shmctl(index, SHM_STAT, &segment);
    if (id < 0 || !looks_like_slate(&segment) || (best->slate && segment.shm_cpid == 0))
        return;
    struct wire_slate *slate = shmat(id, NULL, 0);
    if (slate == MAP_FAILED)
        return;
    int generations = generations_to(slate, segment.shm_cpid);
    if (generations >= best->generations) {
        shmdt(slate);
        return;
    }
    if (best->slate)
        shmdt(best->slate);
    *best = (struct candidate){slate, segment.shm_segsz / WIRE_BLOCK_BYTES, generations};
}

void recorder_find(void)
{
    union {
        struct shmid_ds segment;
        struct shminfo limits;
    } unused;
    struct candidate best = {.generations = NO_ANCESTOR};
    int last_index = getauxval(AT_SECURE) ? -1 : shmctl(0, IPC_INFO, &unused.segment);
    for (int index = 0; index <= last_index && best.generations > 1; index++)
        consider(index, &best);
    if (!best.slate)
        return;
    if (!wire_mode_fires(best.slate->mode)) {
        shmdt(best.slate);
        return;
    }
    views_start(best.slate, best.block_count);
    block_count = best.block_count;
    usable_blocks = block_count - block_count / SHARE_IN_RESERVE;
    bool wants_log = wire_mode_buffers(best.slate->mode);
    recorder = (struct recorder){best.slate, wants_log ? best.slate->wishes : 0, wants_log};
    recorder_restart();
}

void recorder_restart(void)
{
    if (!recorder.slate)
        return;
    owner = (struct wire_owner){.image = atomic_fetch_add(&recorder.slate->last_serial, 1) + 1,
                                .pid = getpid(),
                                .pid_space = kernel_pid_space()};
    KERNEL(SYS_prctl, PR_GET_NAME, owner.name);
}

/* The lowest that is free, so that few are ever touched. 0 if there is none. */
static uint32_t claim_block(void)
{
    for (uint32_t word = 0; word < block_count / 64; word++) {
        _Atomic uint64_t *bits = &recorder.slate->taken[word];
        for (uint64_t seen = PEEK(*bits); ~seen;) {
            unsigned bit = __builtin_ctzll(~seen);
            if (word * 64 + bit >= PEEK(usable_blocks))
                return 0;
            if (atomic_compare_exchange_weak(bits, &seen, seen | UINT64_C(1) << bit))
                return word * 64 + bit;
        }
    }
    return 0;
}

struct wire_block *recorder_take_block(enum wire_block_kind kind)
{
    uint32_t index = recorder_listens() ? claim_block() : 0;
    if (index == 0)
        return NULL;
    struct wire_block *block = views_block(index);
    if (!block) {
        atomic_fetch_and(&recorder.slate->taken[index / 64], ~(UINT64_C(1) << index % 64));
        usable_blocks = index;
        return NULL;
    }
    /* The last thread to write it may have been one of this process, and this was its last word. */
    (void)atomic_load_explicit(&block->next, memory_order_acquire);
    *block = (struct wire_block){.kind = kind, .owner = owner};
    return block;
}

void recorder_use_reserve(void)
{
    usable_blocks = block_count;
}

void recorder_announce(const struct wire_block *block)
{
    uint32_t index = views_index(block);
    atomic_fetch_or(&recorder.slate->fresh[index / 64], UINT64_C(1) << index % 64);
}
