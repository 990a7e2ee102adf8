#include "tasks/progress.h"

#include "state/hero.h"

static bool is_in_minetown(const nw_game *game) {
    const nh_special_level *level = game->sp_levchn;
    while (level && !nh_same_level(level->where, game->u.where))
        level = level->next;
    return level && !strcmp(level->name, "minetn");
}

void nw_progress_enter_level(nw_progress *progress, const nw_game *game) {
    const nh_special_levels *places = &game->dungeon_topology;
    /* For a game that was taken over. Later, the engine can lower its own peak. */
    if (!progress->highest_experience_level)
        progress->highest_experience_level = game->u.highest_level;
    progress->where = game->u.where;
    progress->reached |= (progress->where.dnum == places->mines_dungeon) |
                         is_in_minetown(game) << 1 |
                         (progress->where.dnum == places->sokoban_dungeon) << 2;
}
