/* How far an episode has got, in ways that NetHack's own record leaves out. */
#pragma once

#include "state/game.h"

/* A count of cells for each level, as it last was there. */
typedef struct {
    int64_t sum;
    int16_t counts[NW_RULE_DUNGEONS][NW_RULE_LEVELS];
} nw_level_counts;

/* Sets the count of the frame's level, and returns the sum. */
static inline int64_t nw_sum_over_levels(nw_level_counts *levels, int16_t count,
                                         const nw_frame *frame) {
    if (frame->in_play) {
        uint64_t dungeon = frame->blstats[NW_STAT_DUNGEON] & (NW_RULE_DUNGEONS - 1);
        uint64_t level = frame->blstats[NW_STAT_DUNGEON_LEVEL] & (NW_RULE_LEVELS - 1);
        levels->sum += count - levels->counts[dungeon][level];
        levels->counts[dungeon][level] = count;
    }
    return levels->sum;
}

/* It is all zeros before the first frame. */
typedef struct {
    nh_level_id where; /* the hero was on the latest frame */
    int32_t highest_experience_level;
    uint32_t reached; /* as in nw_episode_end */
    nw_level_counts explored;
} nw_progress;

void nw_progress_enter_level(nw_progress *progress, const nw_game *game);

/* Call it for each frame. */
static inline void nw_progress_follow(nw_progress *progress, const nw_game *game) {
    const nw_frame *frame = &game->frame;
    if (NW_UNLIKELY(!frame->in_play || game->status == NW_GAME_FAULTED))
        return;
    if (NW_UNLIKELY(memcmp(&progress->where, &game->u.where, sizeof progress->where)))
        nw_progress_enter_level(progress, game);
    progress->highest_experience_level = NW_MAX(progress->highest_experience_level, game->u.level);
    nw_sum_over_levels(&progress->explored, frame->known_cells, frame);
}
