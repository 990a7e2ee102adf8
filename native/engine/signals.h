/* Turns a signal that a game causes into that game's fault, and passes every other signal on. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "state/game.h"

/* Ignored by default, so one that comes late does no harm. */
#define NW_WATCHDOG_SIGNAL SIGURG

/* Initial-exec storage is the only kind that a signal handler can read without allocating. */
#define NW_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The game whose code this thread is running, or NULL. */
extern NW_THREAD_LOCAL nw_game *volatile nw_running_game;

/* Puts our signal handlers back on top, if others were installed since. */
void nw_signals_renew(void);
/* The same, but checks every signal and not only the likeliest. */
void nw_signals_renew_all(void);

/* Starts a thread that takes none of the process's signals, which Python expects on its own
 * threads. */
int nw_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
