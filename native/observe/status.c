/* blstats. The window port reads it when the engine flushes the status line, so it can lag, as
 * NLE's does. The entries and their limits are NLE's observation format, which its winrl.cc
 * defines. */
#include "observe/status.h"

#include "engine/library.h"
#include "state/hero.h"

enum { LARGEST_SHOWN = 9999 };

void nw_status_read(nw_game *game, int64_t *stats) {
    const nh_hero *hero = &game->u;
    bool polymorphed = nh_is_polymorphed(game);
    static const int attributes[] = {NH_STR, NH_DEX, NH_CON, NH_INT, NH_WIS, NH_CHA};
    for (size_t i = 0; i < NW_COUNT(attributes); i++)
        stats[NW_STAT_STRENGTH + i] = NH(game, acurr)(attributes[i]);
    stats[NW_STAT_STRENGTH_25] = NH(game, acurrstr)();
    stats[NW_STAT_X] = hero->x - 1;
    stats[NW_STAT_Y] = hero->y;
    stats[NW_STAT_SCORE] = NH(game, botl_score)();
    stats[NW_STAT_HP] = NW_MIN(NW_MAX(polymorphed ? hero->form_hp : hero->hp, 0), LARGEST_SHOWN);
    stats[NW_STAT_MAX_HP] = NW_MIN(polymorphed ? hero->form_max_hp : hero->max_hp, LARGEST_SHOWN);
    stats[NW_STAT_DEPTH] = nh_depth(game, hero->where);
    stats[NW_STAT_GOLD] = NH(game, money_cnt)(game->invent);
    stats[NW_STAT_ENERGY] = NW_MIN(hero->energy, LARGEST_SHOWN);
    stats[NW_STAT_MAX_ENERGY] = NW_MIN(hero->max_energy, LARGEST_SHOWN);
    stats[NW_STAT_ARMOR_CLASS] = hero->armor_class;
    stats[NW_STAT_HIT_DICE] = polymorphed ? game->mons[hero->form].level : 0;
    stats[NW_STAT_LEVEL] = hero->level;
    stats[NW_STAT_EXPERIENCE] = hero->experience;
    stats[NW_STAT_TIME] = game->moves;
    stats[NW_STAT_HUNGER] = hero->hunger_state;
    stats[NW_STAT_BURDEN] = NH(game, near_capacity)();
    stats[NW_STAT_DUNGEON] = hero->where.dnum;
    stats[NW_STAT_DUNGEON_LEVEL] = hero->where.dlevel;
    stats[NW_STAT_ALIGNMENT] = hero->alignment;
}
