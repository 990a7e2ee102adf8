/* A thread that interrupts a game which has used too much processor time on one key. */
#pragma once

#include <stdbool.h>

/* Starts the thread, unless this process has it already. False if the system refuses. */
bool nw_watchdog_start(void);
