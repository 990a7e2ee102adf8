#include "base/futex.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

void nw_sleep_on(_Atomic uint32_t *flag, double seconds) {
    struct timespec timeout = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    syscall(SYS_futex, flag, FUTEX_WAIT_PRIVATE, 1, &timeout, NULL, 0);
}

void nw_wake(_Atomic uint32_t *flag) {
    if (*flag && atomic_exchange(flag, 0))
        syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

/* Yielding costs little on an idle core, and on a shared one lets the thread that we wait for run.
 */
void nw_spin(void) { sched_yield(); }
