#include "base/futex.h"

#include <errno.h>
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

/* The kernel compares the word, and then adds 0 to it atomically. At worst a waiter wakes early. */
int nw_access_to(const void *address) {
    uint32_t unused = 0;
    uintptr_t word = (uintptr_t)address & ~(uintptr_t)3;
    int before = errno;
    bool reads = syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unused, 0) >= 0 ||
                 errno != EFAULT;
    bool writes = syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0L, word,
                          FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
    errno = before;
    return reads + writes;
}

/* Yielding costs little on an idle core, and on a shared one lets the thread that we wait for run.
 */
void nw_spin(void) { sched_yield(); }
