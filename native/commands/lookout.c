#include "commands/lookout.h"

#include "state/hero.h"

/* A player follows a monster from turn to turn by eye. A mere mark goes by its cell. */
static uint32_t identity_of(const nw_game *game, const nw_monster *row) {
    const nh_monster *monster = game->level.monsters[row->x + 1][row->y];
    return monster && !row->remembered ? monster->id : ~(uint32_t)nw_cell_at(row->x + 1, row->y);
}

void nw_look_around(nw_game *game, nw_lookout *now) {
    const int64_t *stats = game->frame.blstats;
    now->health = nh_is_polymorphed(game) ? game->u.form_hp : game->u.hp;
    now->form = game->u.form;
    now->hunger = NW_MAX(stats[NW_STAT_HUNGER], NH_NOT_HUNGRY);
    now->burden = stats[NW_STAT_BURDEN];
    now->conditions = stats[NW_STAT_CONDITION];
    now->level = game->u.where;
    now->count = nw_list_monsters(game, now->monsters, NW_MONSTER_ROWS);
    for (int i = 0; i < now->count; i++)
        now->ids[i] = identity_of(game, &now->monsters[i]);
}

/* Whether a hostile monster has come into view, or has come alongside. */
static bool is_new_threat(const nw_lookout *before, const nw_monster *monster, uint32_t id) {
    for (int i = 0; !monster->peaceful && i < before->count; i++)
        if (before->ids[i] == id && !before->monsters[i].peaceful)
            return monster->distance == 1 && before->monsters[i].distance > 1 &&
                   !monster->remembered;
    return !monster->peaceful;
}

nw_stop nw_cause_to_stop(const nw_lookout *before, const nw_lookout *now) {
    if (!nh_same_level(before->level, now->level))
        return NW_STOP_DISPLACED;
    if (now->health < before->health)
        return NW_STOP_HURT;
    if (now->conditions & ~before->conditions || now->burden > before->burden ||
        now->form != before->form)
        return NW_STOP_CONDITION;
    for (int i = 0; i < now->count; i++)
        if (is_new_threat(before, &now->monsters[i], now->ids[i]))
            return NW_STOP_HOSTILE;
    return now->hunger > before->hunger ? NW_STOP_HUNGER : NW_STOP_DONE;
}

const nw_monster *nw_monster_in(const nw_lookout *now, int cell) {
    for (const nw_monster *row = now->monsters; row < now->monsters + now->count; row++)
        if (nw_cell_at(row->x + 1, row->y) == cell)
            return row;
    return NULL;
}
