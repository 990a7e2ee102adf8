#include "base/limits.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { PROBE_SIZE = 16 << 20 };

static _Thread_local nw_status noted_cause;

void nw_note_mapping_failure(nw_status cause) { noted_cause = cause; }

static bool is_limited(int resource) {
    struct rlimit limit;
    return !getrlimit(resource, &limit) && limit.rlim_cur != RLIM_INFINITY;
}

bool nw_is_at_address_limit(void) {
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
        return false;
    /* Pages that are never touched need no memory, so what refuses these is the limit. */
    void *probe = mmap(NULL, PROBE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED)
        return true;
    munmap(probe, PROBE_SIZE);
    return false;
}

nw_status nw_mapping_failure(void) {
    nw_status cause = noted_cause;
    noted_cause = NW_OK;
    return cause != NW_OK ? cause : nw_is_at_address_limit() ? NW_ADDRESS_LIMIT : NW_NO_MEMORY;
}
