#include "commands/routes.h"

#include "commands/obstacles.h"
#include "commands/scene.h"
#include "knowledge/monsters.h"

/* What stands between the hero and the known ground. */
typedef struct {
    const nw_known *known;
    nw_walking walking;
    nw_cells foes;     /* beside the hero */
    nw_cells barred;   /* with those, the cells that a route can at most end on */
    nw_cells unwanted; /* with all of those, the cells that it goes round if it can */
} hindrances;

nw_walking nw_walking_now(const nw_game *game) {
    nw_walking walking = nw_usual_walking(game);
    walking.squeezes &= !nw_is_too_wide(game);
    walking.passes_closed_doors = nw_has_hands(game) && game->youmonst.kind->size != NH_TINY;
    return walking;
}

static bool is_grave_trap(int terrain) {
    return (terrain >= NW_TERRAIN_HOLE && terrain <= NW_TERRAIN_MAGIC_PORTAL) ||
           terrain == NW_TERRAIN_POLYMORPH_TRAP;
}

static void find_hindrances(nw_game *game, hindrances *found) {
    nw_monster rows[NW_WAYS];
    int count = nw_list_monsters(game, rows, NW_WAYS);
    const nw_known *known = nw_known_of(game);
    *found = (hindrances){known, nw_walking_now(game), .unwanted = known->boulders};
    for (const nw_monster *row = rows; row < rows + count && row->distance == 1; row++)
        if (!row->tame)
            nw_cells_add(row->peaceful || row->remembered ? &found->unwanted : &found->foes,
                         nw_cell_at(row->x + 1, row->y));
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next) {
        int cell = nw_cell_at(trap->at.x, trap->at.y), shown = known->terrain[cell];
        if (shown >= NW_TERRAIN_TRAP && shown != NW_TERRAIN_VIBRATING_SQUARE)
            nw_cells_add(is_grave_trap(shown) ? &found->barred : &found->unwanted, cell);
    }
    nw_add_obstacles(game, &found->barred, &found->unwanted);
    nw_cells_add_all(&found->barred, &found->foes);
    nw_cells_add_all(&found->unwanted, &found->barred);
}

/* ---- Goals ---- */

/* Standing on a cell shows all that can be seen from it, so each is tried only once. */
static bool is_unexplored(const nw_game *game, const nw_known *known, int cell) {
    for (int way = 0; !game->visits[cell] && way < NW_WAYS; way++) {
        int neighbour = nw_neighbour(cell, way);
        if (neighbour >= 0 && known->terrain[neighbour] == NW_TERRAIN_UNSEEN)
            return cell != nw_heros_cell(game);
    }
    return false;
}

bool nw_is_goal(const nw_game *game, const nw_known *known, int goal, int cell) {
    int terrain = known->terrain[cell];
    switch (goal) {
    case NW_TO_UNEXPLORED: return is_unexplored(game, known, cell);
    case NW_TO_WAY_DOWN:
        return terrain == NW_TERRAIN_STAIRS_DOWN || terrain == NW_TERRAIN_LADDER_DOWN;
    case NW_TO_WAY_UP: return terrain == NW_TERRAIN_STAIRS_UP || terrain == NW_TERRAIN_LADDER_UP;
    default: return cell == goal;
    }
}

/* ---- Routes ---- */

static bool search(nw_game *game, const hindrances *around, nw_cells *avoided, int goal,
                   nw_route *route) {
    int16_t distances[NW_MAP_CELLS];
    int hero = nw_heros_cell(game), end = -1;
    if (goal >= 0 && !nw_cells_have(&around->foes, goal))
        nw_cells_remove(avoided, goal);
    /* Along a dark corridor, each step has a new goal beside it. */
    for (int way = 0; way < NW_WAYS; way++)
        if (nw_can_step(around->known, around->walking, hero, way) &&
            !nw_cells_have(avoided, nw_neighbour(hero, way)) &&
            nw_is_goal(game, around->known, goal, nw_neighbour(hero, way))) {
            route->end = nw_neighbour(hero, route->ways[0] = way);
            route->length = 1;
            return true;
        }
    nw_measure_distances(around->known, around->walking, avoided, hero, distances);
    for (int cell = NW_MAX(goal, 0); cell < (goal < 0 ? NW_MAP_CELLS : goal + 1); cell++)
        if (distances[cell] > 0 && (end < 0 || distances[cell] < distances[end]) &&
            nw_is_goal(game, around->known, goal, cell))
            end = cell;
    if (end < 0)
        return false;
    route->end = end;
    route->length = nw_trace_path(around->known, around->walking, distances, end, route->ways);
    return true;
}

bool nw_find_route(nw_game *game, int goal, nw_route *route) {
    hindrances around;
    find_hindrances(game, &around);
    route->end = nw_heros_cell(game);
    route->length = 0;
    return nw_is_goal(game, around.known, goal, route->end) ||
           search(game, &around, &around.unwanted, goal, route) ||
           search(game, &around, &around.barred, goal, route);
}

/* ---- Reach ---- */

static bool is_beside_reach(const hindrances *around, const int16_t *distances, int cell) {
    for (int way = 0; way < NW_WAYS; way++) {
        int from = nw_neighbour(cell, way ^ 2); /* the opposite way */
        if (from >= 0 && distances[from] >= 0 &&
            nw_can_step(around->known, around->walking, from, way))
            return true;
    }
    return false;
}

static void measure_reach(nw_game *game, const hindrances *around, nw_reach *reach) {
    int16_t distances[NW_MAP_CELLS];
    int hero = nw_heros_cell(game);
    nw_measure_distances(around->known, around->walking, &around->barred, hero, distances);
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        if ((reach->cells[cell] = distances[cell] >= 0)) {
            reach->unexplored = reach->unexplored || is_unexplored(game, around->known, cell);
            reach->way_down |= nw_is_goal(game, around->known, NW_TO_WAY_DOWN, cell);
            reach->way_up |= nw_is_goal(game, around->known, NW_TO_WAY_UP, cell);
        }
    NW_EACH_CELL (cell, &around->barred)
        reach->cells[cell] = !nw_cells_have(&around->foes, cell) &&
                             !nw_cells_have(&around->known->boulders, cell) &&
                             is_beside_reach(around, distances, cell);
    reach->cells[hero] = false;
    reach->any = memchr(reach->cells, true, NW_MAP_CELLS);
}

const nw_reach *nw_know_reach(nw_game *game) {
    static const nw_reach nowhere;
    if (game->u.situation & NH_SWALLOWED)
        return &nowhere;
    hindrances around;
    find_hindrances(game, &around);
    nw_reach *reach = &nw_known_of(game)->masks.reach;
    int hero = nw_heros_cell(game);
    uint64_t key = 0;
    memcpy(&key, &around.walking, sizeof around.walking);
    key = nw_hash(nw_hash(key, around.known->revision), game->host.generation);
    key = nw_hash(nw_hash(key, around.known->context), hero << 8 | game->visits[hero]);
    NW_EACH_CELL (cell, &around.barred)
        key = nw_hash(key, cell << 1 | nw_cells_have(&around.foes, cell));
    if (reach->key != key) {
        reach->key = key;
        reach->unexplored = reach->way_down = reach->way_up = false;
        measure_reach(game, &around, reach);
    }
    return reach;
}
