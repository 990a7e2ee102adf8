/* A thread that interrupts a game which has used too much processor time on one key. */
#pragma once

/* Starts the thread, unless this process has it already. */
void nw_watchdog_start(void);
