#include "engine/watchdog.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "engine/lane.h"
#include "engine/signals.h"

static _Atomic double time_limit = 5.0;
static _Atomic pid_t watched_process;

double nw_set_time_limit(double seconds) { return atomic_exchange(&time_limit, seconds); }

/* Counts the thread's processor time and not the wall's, so that a stopped or starved process is
 * not blamed. */
static void *watch(void *unused) {
    struct {
        uint64_t run;
        double first_seen;
    } seen[NW_MAX_THREADS] = {0};
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
        if (!time_limit)
            continue;
        /* Resets do this too, but an episode can be long, and faulthandler.disable() removes our
         * handlers. */
        nw_signals_renew_all();
        nw_lane *lane;
        for (size_t i = 0; (lane = nw_lane_at(i)); i++) {
            uint64_t run = lane->runs;
            if (run % 2 == 0)
                continue;
            pid_t thread = lane->thread;
            double now = nw_seconds(lane->thread_clock);
            if (run != lane->runs) /* the thread and its clock may be those of a later run */
                continue;
            if (run != seen[i].run) {
                seen[i].run = run;
                seen[i].first_seen = now;
            } else if (now - seen[i].first_seen > time_limit) {
                lane->overdue_run = run;
                syscall(SYS_tgkill, getpid(), thread, NW_WATCHDOG_SIGNAL);
            }
        }
    }
    return unused;
}

bool nw_watchdog_start(void) {
    pthread_t thread;
    if (atomic_exchange(&watched_process, getpid()) == getpid())
        return true;
    if (nw_start_thread(&thread, watch, NULL)) {
        watched_process = 0;
        return false;
    }
    pthread_detach(thread);
    return true;
}
