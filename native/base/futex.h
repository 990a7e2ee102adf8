/* Putting a thread to sleep on a flag, and waking it. */
#pragma once

#include "base/core.h"

/* Sleeps while `*flag` is 1, for at most `seconds`. */
void nw_sleep_on(_Atomic uint32_t *flag, double seconds);
/* Clears the flag and wakes its sleeper, if it was set. */
void nw_wake(_Atomic uint32_t *flag);
/* One turn of a busy wait. */
void nw_spin(void);

/* 0 if reading the address would fault, 1 if only writing it would, and otherwise 2. A signal
 * handler may call this. */
int nw_access_to(const void *address);
