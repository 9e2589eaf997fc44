#include "agent/doorbell.h"

#include "agent/channel.h"
#include "agent/shared_memory.h"
#include "wire/kernel.h"

#include <sys/shm.h>

struct wire_doorbell *doorbell;
_Atomic uint32_t doorbell_rings_heard;
static int id = -1;

/* Marked for removal at once, so it goes with its last process. */
bool doorbell_make(void)
{
    id =
        (int)KERNEL(SYS_shmget, IPC_PRIVATE, WIRE_DOORBELL_BYTES, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return false;
    long memory = KERNEL(SYS_shmat, id, NULL, 0);
    KERNEL(SYS_shmctl, id, IPC_RMID, NULL);
    if (memory < 0)
        return false;
    doorbell = (struct wire_doorbell *)memory;
    doorbell->magic = WIRE_DOORBELL_MAGIC;
    return true;
}

void doorbell_admit(uid_t user)
{
    if (doorbell)
        shared_memory_admit(user, id, WIRE_DOORBELL_BYTES);
}

bool doorbell_answer(void)
{
    doorbell_rings_heard = doorbell->rings;
    uint32_t taken = doorbell->taken;
    for (uint32_t age = 1; age <= taken && age <= WIRE_SUMMONSES; age++) {
        struct wire_summons summons = doorbell->summonses[(taken - age) % WIRE_SUMMONSES];
        if (summons.pid == channel_task().pid && channel_join(summons.segment_id, summons.token))
            return true;
    }
    return false;
}
