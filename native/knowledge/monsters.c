/* A row has what the map shows of a monster, and what looking at it with `;` adds. */
#include "knowledge/monsters.h"

#include "state/hero.h"

static bool is_in_visible_trap(const nw_game *game, const nh_monster *monster) {
    if (!(monster->manner & NH_MONSTER_TRAPPED) ||
        !(game->viz_array[monster->at.y][monster->at.x] & NH_IN_SIGHT))
        return false;
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
        if (trap->at.x == monster->at.x && trap->at.y == monster->at.y) {
            int kind = trap->kind & NH_TRAP_KIND_BITS;
            return kind == NH_BEAR_TRAP || kind == NH_PIT || kind == NH_SPIKED_PIT ||
                   kind == NH_WEB;
        }
    return false;
}

static nw_monster monster_at(const nw_game *game, int cell) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell), glyph = game->frame.glyphs[cell];
    nw_monster row = {
        .present = true,
        .x = x - 1,
        .y = y,
        .distance = nw_moves_between(nw_heros_cell(game), cell),
        .in_sight = nw_is_visible(game, cell),
        .remembered = glyph == NH_GLYPH_INVISIBLE,
        .warning = NW_MAX(glyph - NH_GLYPH_WARNING, 0),
    };
    if (row.remembered || glyph >= NH_GLYPH_WARNING)
        return row;
    row.species_known = true;
    row.species = (glyph - (glyph > NH_GLYPH_INVISIBLE)) % NH_MONSTER_KINDS;
    row.tame = row.peaceful = glyph >= NH_GLYPH_PET && glyph < NH_GLYPH_INVISIBLE;
    const nh_monster *monster = game->level.monsters[x][y];
    if (!monster) /* a statue, to a hero who hallucinates */
        return row;
    if (!nh_is_hallucinating(game)) {
        row.tame = monster->tameness != 0;
        row.peaceful = row.tame || monster->manner & NH_MONSTER_PEACEFUL;
    }
    row.invisible = !!(monster->looks & NH_MONSTER_INVISIBLE);
    row.leashed = !!(monster->manner & NH_MONSTER_LEASHED);
    row.holding = monster == game->u.stuck_to;
    row.trapped = is_in_visible_trap(game, monster);
    return row;
}

int nw_list_monsters(nw_game *game, nw_monster *rows, int room) {
    int hero = nw_heros_cell(game), cells[NW_MAP_CELLS + 1], count = 0;
    int found =
        nw_nearest_cells(&nw_know_map(game)->monsters, hero, cells, NW_MIN(room, NW_MAP_CELLS) + 1);
    for (int i = 0; i < found && count < room; i++)
        if (cells[i] != hero)
            rows[count++] = monster_at(game, cells[i]);
    return count;
}
