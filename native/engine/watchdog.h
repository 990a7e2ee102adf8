/* A thread that interrupts a game which has used too much processor time on one key. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Ignored by default, so one that comes late does no harm. */
#define NW_WATCHDOG_SIGNAL SIGURG

/* Starts the thread, unless this process has it already. */
void nw_watchdog_start(void);

/* Starts a thread that takes none of the process's signals, which Python expects on its own threads. */
int nw_start_thread(pthread_t *thread, void *(*function)(void *), void *argument);
