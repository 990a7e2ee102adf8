#include "engine/guard.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "engine/context.h"
#include "engine/lane.h"
#include "engine/watchdog.h"

enum { SIGNAL_STACK_SIZE = 128 << 10, MAX_EARLIER_HANDLERS = 8, RED_ZONE = 256, REPEATS_BEFORE_GIVING_UP = 1000 };

typedef struct {
    nw_game *volatile running;
    nw_lane *lane;
    pid_t id; /* 0 until the thread is prepared */
    clockid_t clock;
    void *signal_stack;
    int forwarding, repeats;
    void *last_fault;
} thread_state;

/* Initial-exec storage is the only kind that a signal handler can read without allocating. */
static _Thread_local thread_state this_thread __attribute__((tls_model("initial-exec")));
static pthread_key_t thread_exit_key;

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

/* ---- Signals ---- */

/* Makes the interrupted thread carry on as if the game had yielded. */
static void abandon(nw_game *game, ucontext_t *interrupted, const char *reason) {
    strcpy(game->fault, reason);
    game->status = NW_GAME_FAULTED;
#if defined(__x86_64__)
    interrupted->uc_mcontext.gregs[REG_RSP] = (greg_t)game->host.stack_pointer;
    interrupted->uc_mcontext.gregs[REG_RIP] = (greg_t)nw_switch_resume;
#else
    interrupted->uc_mcontext.sp = (uintptr_t)game->host.stack_pointer;
    interrupted->uc_mcontext.pc = (uintptr_t)nw_switch_resume;
#endif
}

static bool is_on_stack_of(const nw_game *game, const ucontext_t *interrupted) {
#if defined(__x86_64__)
    uintptr_t stack_pointer = interrupted->uc_mcontext.gregs[REG_RSP];
#else
    uintptr_t stack_pointer = interrupted->uc_mcontext.sp;
#endif
    return stack_pointer - (uintptr_t)nw_slot_of(game) < NW_STACK_TOP;
}

static uintptr_t place_of(const ucontext_t *interrupted) {
#if defined(__x86_64__)
    return interrupted->uc_mcontext.gregs[REG_RIP];
#else
    return interrupted->uc_mcontext.pc;
#endif
}

/* Hands a signal that is not ours to the handler that we displaced. That one may hand it back, as faulthandler
 * does, or may have been switched off since, so that the fault repeats. Either way the next older gets it. */
static void forward(const struct watched_signal *watched, siginfo_t *info, void *interrupted) {
    thread_state *thread = &this_thread;
    thread->repeats = info->si_code > 0 && info->si_addr == thread->last_fault ? thread->repeats + 1 : 0;
    thread->last_fault = info->si_addr;
    int index = watched->earlier_count - 1 - thread->forwarding - thread->repeats / REPEATS_BEFORE_GIVING_UP;
    const struct sigaction *earlier = index >= 0 ? &watched->earlier[index] : NULL;
    if (!earlier || earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        if (watched->number != NW_WATCHDOG_SIGNAL) { /* which is ignored by default */
            signal(watched->number, SIG_DFL);
            raise(watched->number);
        }
        return;
    }
    uintptr_t place = place_of(interrupted);
    thread->forwarding++;
    if (earlier->sa_flags & SA_SIGINFO)
        earlier->sa_sigaction(watched->number, info, interrupted);
    else
        earlier->sa_handler(watched->number);
    thread->forwarding--;
    if (place_of(interrupted) != place) /* it dealt with the fault, as a JVM does with each null pointer */
        thread->repeats = 0;
}

static void on_signal(int number, siginfo_t *info, void *interrupted) {
    const struct watched_signal *watched = signals;
    while (watched->number != number)
        watched++;
    nw_game *game = this_thread.running;
    if (number == NW_WATCHDOG_SIGNAL) {
        if (!game || game->host.lane->overdue_run != game->host.lane->runs)
            forward(watched, info, interrupted);
        else if (!game->host.in_libc && is_on_stack_of(game, interrupted)) /* otherwise it will come again */
            abandon(game, interrupted, watched->meaning);
    } else if (game && (info->si_code > 0 || (info->si_code == SI_TKILL && info->si_pid == getpid()))) {
        /* The second case is a fault that a handler installed after ours has seen first and raised again. */
        bool in_guard = info->si_code > 0 && (uintptr_t)info->si_addr - (uintptr_t)nw_slot_of(game) < NW_GUARD_SIZE;
        abandon(game, interrupted, in_guard ? "stack overflow" : watched->meaning);
    } else {
        forward(watched, info, interrupted);
    }
}

static bool is_ours(int number) {
    struct sigaction current;
    sigaction(number, NULL, &current);
    return current.sa_sigaction == on_signal;
}

static void install(struct watched_signal *watched) {
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    struct sigaction displaced;
    sigaction(watched->number, &ours, &displaced);
    int known = 0;
    while (known < watched->earlier_count && watched->earlier[known].sa_handler != displaced.sa_handler)
        known++;
    known = NW_MIN(known, MAX_EARLIER_HANDLERS - 1);
    watched->earlier[known] = displaced;
    watched->earlier_count = known + 1;
}

void nw_guard_renew(void) {
    if (!is_ours(SIGSEGV))
        nw_guard_renew_all();
}

void nw_guard_renew_all(void) {
    nw_lock_process();
    for (size_t i = 0; i < NW_COUNT(signals); i++)
        if (!is_ours(signals[i].number))
            install(&signals[i]);
    nw_unlock_process();
}

/* ---- Threads ---- */

static void on_thread_exit(void *unused) {
    (void)unused;
    stack_t current;
    if (!sigaltstack(NULL, &current) && current.ss_sp == this_thread.signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(this_thread.signal_stack);
    if (this_thread.lane)
        nw_lane_give_back(this_thread.lane);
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

static pthread_mutex_t process_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void nw_lock_process(void) { pthread_mutex_lock(&process_lock); }
void nw_unlock_process(void) { pthread_mutex_unlock(&process_lock); }

static void after_fork_in_child(void) {
    process_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    this_thread.id = 0;
    nw_lanes_after_fork();
}

void nw_guard_start(void) {
    pthread_key_create(&thread_exit_key, on_thread_exit);
    pthread_atfork(nw_lock_process, nw_unlock_process, after_fork_in_child);
}

/* ---- Running ---- */

static inline void run(nw_game *game, void *context) {
    thread_state *thread = &this_thread;
    nw_lane *lane = game->host.lane;
    if (NW_UNLIKELY(!thread->id))
        prepare_thread(thread);
    nw_lane_admit(game);
    lane->thread = thread->id;
    lane->thread_clock = thread->clock;
    uint64_t runs = atomic_load_explicit(&lane->runs, memory_order_relaxed);
    atomic_store_explicit(&lane->runs, runs + 1, memory_order_release);
    thread->running = game;
    nw_switch(&game->host.stack_pointer, context);
    thread->running = NULL;
    atomic_store_explicit(&lane->runs, runs + 2, memory_order_release);
    game->host.in_libc = 0;
}

void nw_resume(nw_game *game) { run(game, game->stack_pointer); }

void nw_yield(nw_game *game) { nw_switch(&game->stack_pointer, game->host.stack_pointer); }

static _Noreturn void leave(nw_game *game) {
    void *never_resumed;
    nw_switch(&never_resumed, game->host.stack_pointer);
    __builtin_unreachable();
}

typedef struct {
    void (*function)(nw_game *, void *);
    void *argument;
} call;

static void make_call(void *untyped) {
    const call *request = untyped;
    nw_game *game = nw_current();
    request->function(game, request->argument);
    leave(game);
}

void nw_call(nw_game *game, void (*function)(nw_game *, void *), void *argument) {
    call request = {function, argument};
    run(game, nw_context_new((char *)game->stack_pointer - RED_ZONE, make_call, &request));
}

void nw_fault(const char *format, ...) {
    nw_game *game = nw_current();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(game->fault, sizeof game->fault, format, arguments);
    va_end(arguments);
    game->status = NW_GAME_FAULTED;
    leave(game);
}
