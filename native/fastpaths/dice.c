/* Random numbers below a small limit, without dividing.
 *
 * The engine takes the remainder of a 64-bit draw some thirty times a step, and on many processors
 * that division is slower than all the rest of the draw. */
#include "fastpaths/bindings.h"

#define TIMES_4(row, n) row(n) row(n + 1) row(n + 2) row(n + 3)
#define TIMES_16(row, n) \
    TIMES_4(row, n) TIMES_4(row, n + 4) TIMES_4(row, n + 8) TIMES_4(row, n + 12)
#define TIMES_64(row, n) \
    TIMES_16(row, n) TIMES_16(row, n + 16) TIMES_16(row, n + 32) TIMES_16(row, n + 48)
#define RECIPROCAL(n) UINT64_MAX / (n),

static const uint64_t reciprocals[] = {TIMES_64(RECIPROCAL, 1) TIMES_64(RECIPROCAL, 65)};

static int draw_below(int limit) {
    nw_game *game = nw_current();
    nh_rng *core = game->rnglist;
    if (NW_UNLIKELY(limit - 1u >= NW_COUNT(reciprocals) || !core->left ||
                    !(game->fast_paths & NW_FAST_MONSTERS)))
        return NH(game, rn2)(limit);
    uint64_t draw = core->ready[--core->left];
    /* This quotient is right, or one too small. */
    uint64_t quotient = (unsigned __int128)draw * reciprocals[limit - 1] >> 64;
    int rest = draw - quotient * limit;
    return rest >= limit ? rest - limit : rest;
}

/* The engine tells its two generators apart by the addresses of their functions. */
const nw_binding nw_dice_bindings[] = {{NW_CALLS_OF "rn2", draw_below}, {0}};
