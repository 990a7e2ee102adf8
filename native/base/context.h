/* Switching between the host's stack and a game's. */
#pragma once

/* Saves the registers on this stack, stores the stack pointer in `from`, and resumes what `to`
 * saved. */
void nw_switch(void **from, void *to);
/* The second half of nw_switch: where to send a thread whose stack pointer is one that nw_switch
 * saved. */
void nw_switch_resume(void);
/* Prepares the stack below `top` so that switching to the result calls `entry(argument)`, which
 * never returns. */
void *nw_context_new(void *top, void (*entry)(void *), void *argument);
