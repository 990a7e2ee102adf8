/* These derivations are part of what `reset(seed=...)` promises, so they must never change. That is
 * why they share no hash with the caches. */
#include "env/seeds.h"

#include <sys/syscall.h>
#include <unistd.h>

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15ULL;

static uint64_t mix(uint64_t state, uint64_t word) {
    state = (state ^ word) * GOLDEN_RATIO;
    return state ^ state >> 32;
}

static uint64_t scramble(uint64_t value) { return mix(mix(mix(0x6e6c6577726170ULL, value), 1), 2); }

/* Some moment from 2000 to 2036. The engine cuts the time to 32 bits in places. */
int64_t nw_clock_for(uint64_t core) { return 946684800 + (int64_t)(scramble(~core) % 1167696000); }

uint64_t nw_stream_for(uint64_t seed) { return scramble(seed); }

static uint64_t disp_for(uint64_t draw) { return scramble(draw) >> 1; }

double nw_fraction_for(const nw_seeds *seeds) {
    uint64_t variation = seeds->disp ^ disp_for(seeds->core); /* usually 0 */
    return (scramble(seeds->core ^ variation ^ GOLDEN_RATIO) >> 11) * 0x1p-53;
}

nw_seeds nw_draw_seeds(uint64_t *stream, const uint64_t *pool, size_t pool_size, bool varies_disp) {
    uint64_t draw = scramble(*stream += GOLDEN_RATIO);
    uint64_t core = pool_size ? pool[draw % pool_size] : draw >> 1;
    return (nw_seeds){.core = core,
                      .disp = disp_for(varies_disp ? draw >> 1 : core),
                      .clock = nw_clock_for(core)};
}

/* The process and the time keep streams apart even where a sandbox denies the system call. */
uint64_t nw_random_stream(void) {
    enum { DONT_BLOCK = 1 };
    uint64_t random = 0;
    struct timespec now;
    syscall(SYS_getrandom, &random, sizeof random, DONT_BLOCK);
    clock_gettime(CLOCK_REALTIME, &now);
    return scramble(mix(mix(mix(random, getpid()), now.tv_sec), now.tv_nsec));
}
