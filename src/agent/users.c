/* Follows the program as it changes to another user. */
#include "agent/channel.h"
#include "agent/doorbell.h"
#include "agent/next.h"
#include "wire/kernel.h"

/* Servers and container entry points often start as root and run the real program as a user. */
static void before_user_change(uid_t user)
{
    bool has_memory = channel_is_open() || (doorbell && !channel_is_left);
    if (user == (uid_t)-1 || !has_memory || KERNEL(SYS_geteuid) != 0)
        return;
    doorbell_admit(user);
    if (channel_is_open())
        channel_admit(user);
}

HOOK int setuid(uid_t user)
{
    before_user_change(user);
    return NEXT(setuid)(user);
}

HOOK int setreuid(uid_t real, uid_t effective)
{
    before_user_change(real);
    return NEXT(setreuid)(real, effective);
}

HOOK int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    before_user_change(real);
    return NEXT(setresuid)(real, effective, saved);
}
