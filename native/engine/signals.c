#include "engine/signals.h"

#include <ucontext.h>
#include <unistd.h>

#include "base/context.h"
#include "base/futex.h"
#include "base/lock.h"
#include "engine/lane.h"

enum { MAX_EARLIER_HANDLERS = 8, REPEATS_BEFORE_GIVING_UP = 1000 };
enum { FLAGS = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART };

/* How far this thread has got with a signal that is not ours. */
typedef struct {
    int forwarding;
    int repeats; /* of the last fault, in a row, that no handler has mended */
    void *last_fault;
} thread_state;

static NW_THREAD_LOCAL thread_state this_thread;
NW_THREAD_LOCAL nw_game *volatile nw_running_game;

static struct watched_signal {
    int number;
    const char *meaning;
    struct sigaction earlier[MAX_EARLIER_HANDLERS]; /* oldest first */
    int earlier_count;
} signals[] = {
    {.number = SIGSEGV, .meaning = "segmentation fault"},
    {.number = SIGBUS, .meaning = "bus error"},
    {.number = SIGFPE, .meaning = "arithmetic fault"},
    {.number = SIGILL, .meaning = "illegal instruction"},
    {.number = NW_WATCHDOG_SIGNAL, .meaning = "endless loop"},
};

/* Two registers of the interrupted thread. */
#if defined(__x86_64__)
#define STACK_POINTER(context) (*(uintptr_t *)&(context)->uc_mcontext.gregs[REG_RSP])
#define NEXT_INSTRUCTION(context) (*(uintptr_t *)&(context)->uc_mcontext.gregs[REG_RIP])
#else
#define STACK_POINTER(context) (*(uintptr_t *)&(context)->uc_mcontext.sp)
#define NEXT_INSTRUCTION(context) (*(uintptr_t *)&(context)->uc_mcontext.pc)
#endif

/* Makes the interrupted thread carry on as if the game had yielded. */
static void abandon(nw_game *game, ucontext_t *interrupted, const char *reason) {
    strcpy(game->fault, reason);
    game->status = NW_GAME_FAULTED;
    STACK_POINTER(interrupted) = (uintptr_t)game->host.stack_pointer;
    NEXT_INSTRUCTION(interrupted) = (uintptr_t)nw_switch_resume;
}

static bool is_on_stack_of(const nw_game *game, ucontext_t *interrupted) {
    return STACK_POINTER(interrupted) - (uintptr_t)nw_slot_of(game) < NW_STACK_TOP;
}

/* Hands a signal that is not ours to the handler that we displaced. That one may hand it back, as
 * faulthandler does, or may have been switched off since, so that the fault repeats. Either way the
 * next older gets it. */
static void forward(const struct watched_signal *watched, siginfo_t *info,
                    ucontext_t *interrupted) {
    thread_state *thread = &this_thread;
    thread->repeats =
        info->si_code > 0 && info->si_addr == thread->last_fault ? thread->repeats + 1 : 0;
    thread->last_fault = info->si_addr;
    int index = watched->earlier_count - 1 - thread->forwarding -
                thread->repeats / REPEATS_BEFORE_GIVING_UP;
    const struct sigaction *earlier = index >= 0 ? &watched->earlier[index] : NULL;
    if (!earlier || earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        if (watched->number != NW_WATCHDOG_SIGNAL) { /* which is ignored by default */
            signal(watched->number, SIG_DFL);
            raise(watched->number);
        }
        return;
    }
    uintptr_t place = NEXT_INSTRUCTION(interrupted);
    int access = thread->repeats ? nw_access_to(info->si_addr) : 0;
    thread->forwarding++;
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(watched->number, info, interrupted);
    else
        earlier->sa_handler(watched->number);
    thread->forwarding--;
    /* A JVM mends a null pointer by going on elsewhere, and a garbage collector mends its guard
     * page by opening it. */
    if (NEXT_INSTRUCTION(interrupted) != place ||
        (thread->repeats && nw_access_to(info->si_addr) != access))
        thread->repeats = 0;
}

static void on_signal(int number, siginfo_t *info, void *interrupted) {
    const struct watched_signal *watched = signals;
    while (watched->number != number)
        watched++;
    nw_game *game = nw_running_game;
    if (number == NW_WATCHDOG_SIGNAL) {
        if (!game || game->host.lane->overdue_run != game->host.lane->runs)
            forward(watched, info, interrupted);
        else if (!game->host.in_libc &&
                 is_on_stack_of(game, interrupted)) /* otherwise it will come again */
            abandon(game, interrupted, watched->meaning);
    } else if (game && !game->host.in_libc &&
               (info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid()))) {
        /* The second case is a fault that a handler installed after ours has seen first and raised
         * again. */
        bool in_guard = info->si_code > 0 &&
                        (uintptr_t)info->si_addr - (uintptr_t)nw_slot_of(game) < NW_GUARD_SIZE;
        abandon(game, interrupted, in_guard ? "stack overflow" : watched->meaning);
    } else {
        forward(watched, info, interrupted);
    }
}

/* A library that looks at a handler with signal(), as pygame does, puts it back without its flags.
 */
static bool is_ours(int number) {
    struct sigaction current;
    sigaction(number, NULL, &current);
    return current.sa_sigaction == on_signal && (current.sa_flags & FLAGS) == FLAGS;
}

static void install(struct watched_signal *watched) {
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = FLAGS}, displaced;
    sigaction(watched->number, &ours, &displaced);
    if (displaced.sa_sigaction == on_signal)
        return;
    int known = 0;
    while (known < watched->earlier_count &&
           watched->earlier[known].sa_handler != displaced.sa_handler)
        known++;
    known = NW_MIN(known, MAX_EARLIER_HANDLERS - 1);
    watched->earlier[known] = displaced;
    watched->earlier_count = known + 1;
}

void nw_signals_renew(void) {
    if (!is_ours(SIGSEGV))
        nw_signals_renew_all();
}

void nw_signals_renew_all(void) {
    nw_lock_process();
    for (size_t i = 0; i < NW_COUNT(signals); i++)
        if (!is_ours(signals[i].number))
            install(&signals[i]);
    nw_unlock_process();
}

int nw_start_thread(pthread_t *thread, void *(*function)(void *), void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < NW_COUNT(signals); i++)
        sigdelset(&blocked, signals[i].number);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
