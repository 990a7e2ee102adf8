#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t process_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void nw_lock_process(void) { pthread_mutex_lock(&process_lock); }
void nw_unlock_process(void) { pthread_mutex_unlock(&process_lock); }

void nw_reset_process_lock(void) {
    process_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

unsigned nw_process_number = 1;
