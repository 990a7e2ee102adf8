/* The process lock, which guards the few process-wide tables. It is held briefly, and across a
 * fork. Code that runs on a game's stack never takes it, because a fault would leave it held. */
#pragma once

/* Tells a process from its parents, more quickly than its id does. It is never 0. */
extern unsigned nw_process_number;

void nw_lock_process(void);
void nw_unlock_process(void);
/* In the child of a fork, where the lock's owner has another id. */
void nw_reset_process_lock(void);
