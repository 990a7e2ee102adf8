#include "engine/run.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/context.h"
#include "base/lock.h"
#include "engine/fault.h"
#include "engine/lane.h"
#include "engine/signals.h"
#include "engine/watchdog.h"

enum { SIGNAL_STACK_SIZE = 128 << 10, RED_ZONE = 256 };

typedef struct {
    nw_lane *lane;
    pid_t id; /* 0 until the thread is prepared */
    clockid_t clock;
    void *signal_stack;
} thread_state;

static NW_THREAD_LOCAL thread_state this_thread;
static pthread_key_t thread_exit_key;

/* ---- Threads ---- */

static void on_thread_exit(void *unused) {
    (void)unused;
    stack_t current;
    if (!sigaltstack(NULL, &current) && current.ss_sp == this_thread.signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(this_thread.signal_stack);
    if (this_thread.lane)
        nw_lane_give_back(this_thread.lane);
    this_thread = (thread_state){0}; /* a later destructor may still use a game */
}

static void prepare_thread(thread_state *thread) {
    thread->id = (pid_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &thread->clock);
    pthread_setspecific(thread_exit_key, thread);
    /* A handler can't run on a stack that has overflowed. */
    stack_t current;
    if (!sigaltstack(NULL, &current) && current.ss_flags & SS_DISABLE && !thread->signal_stack &&
        (thread->signal_stack = malloc(SIGNAL_STACK_SIZE)))
        sigaltstack(&(stack_t){.ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
    nw_watchdog_start();
}

nw_lane *nw_thread_lane(void) {
    if (!this_thread.lane) {
        this_thread.lane = nw_lane_take();
        pthread_setspecific(thread_exit_key, &this_thread);
    }
    return this_thread.lane;
}

static void after_fork_in_child(void) {
    nw_reset_process_lock();
    nw_process_number++;
    this_thread.id = 0;
    nw_lanes_after_fork();
}

void nw_prepare_process(void) {
    pthread_key_create(&thread_exit_key, on_thread_exit);
    pthread_atfork(nw_lock_process, nw_unlock_process, after_fork_in_child);
}

/* ---- Running ---- */

static inline void run(nw_game *game, void *context) {
    thread_state *thread = &this_thread;
    nw_lane *lane = game->host.lane;
    if (NW_UNLIKELY(!thread->id))
        prepare_thread(thread);
    if (NW_UNLIKELY(!nw_lane_fit_code(game))) {
        game->status = NW_GAME_FAULTED;
        strcpy(game->fault,
               "this process may no longer make memory executable, or is at `ulimit -d`");
        return;
    }
    nw_lane_admit(game);
    atomic_store_explicit(&lane->thread, thread->id, memory_order_release);
    atomic_store_explicit(&lane->thread_clock, thread->clock, memory_order_release);
    uint64_t runs = atomic_load_explicit(&lane->runs, memory_order_relaxed);
    atomic_store_explicit(&lane->runs, runs + 1, memory_order_release);
    nw_running_game = game;
    nw_switch(&game->host.stack_pointer, context);
    nw_running_game = NULL;
    atomic_store_explicit(&lane->runs, runs + 2, memory_order_release);
}

void nw_resume(nw_game *game) { run(game, game->stack_pointer); }

typedef struct {
    void (*function)(nw_game *, void *);
    void *argument;
} call;

static void make_call(void *untyped) {
    const call *request = untyped;
    nw_game *game = nw_current();
    request->function(game, request->argument);
    nw_leave_stack(game);
}

void nw_call(nw_game *game, void (*function)(nw_game *, void *), void *argument) {
    call request = {function, argument};
    run(game, nw_context_new((char *)game->stack_pointer - RED_ZONE, make_call, &request));
}
