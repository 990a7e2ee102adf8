/* Running a pool's jobs. */
#pragma once

#include "pool/queue.h"

/* Runs one job: the worker's own next, or one from a queue that is long or stuck. False if there is
 * none. */
bool nw_work(nw_worker *worker);
/* The same for a job of NW_SETTLE alone. */
bool nw_settle_one(nw_worker *worker);
void *nw_worker_main(void *worker);

uint32_t nw_finished_in_all(const nw_pool *pool);
bool nw_has_queued_jobs(const nw_pool *pool);

/* How long an idle thread spins before it sleeps, and how often a sleeper looks for a stuck queue.
 * The spin outlasts the caller's work on an episode's end, since a wake costs it several steps.
 */
#define NW_SPIN_SECONDS 1000e-6
#define NW_RECHECK_SECONDS 500e-6
