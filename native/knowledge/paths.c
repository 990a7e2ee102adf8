#include "knowledge/paths.h"

#include "state/hero.h"

#define BIT(name) (1ULL << NW_TERRAIN_##name)

/* The rules as sets of terrain, with a bit for each code. */
typedef struct {
    uint64_t open;            /* can be stepped on */
    uint64_t framed;          /* can't be entered or left diagonally */
    uint64_t solid;           /* two of these make a squeeze */
    const nw_cells *boulders; /* if they are in the way */
    int ways;
} rules;

_Static_assert(NW_TERRAIN_COUNT <= 64, "each code has a bit in a word");

static rules rules_for(const nw_known *known, nw_walking walking) {
    uint64_t solid = BIT(UNSEEN) | BIT(ROCK) | BIT(WALL) | BIT(TREE) | BIT(RAISED_DRAWBRIDGE);
    uint64_t traps = BIT(VIBRATING_SQUARE) - BIT(TRAP);
    uint64_t shut = solid | BIT(IRON_BARS) | (walking.floats ? 0 : BIT(WATER) | BIT(LAVA)) |
                    (walking.passes_closed_doors ? 0 : BIT(CLOSED_DOOR)) |
                    (walking.passes_traps ? 0 : traps);
    return (rules){
        .open = ~shut,
        .framed =
            BIT(OPEN_DOOR) | BIT(CLOSED_DOOR) | (walking.doorways_are_doors ? BIT(DOORWAY) : 0),
        .solid = walking.squeezes ? 0 : solid,
        .boulders = walking.passes_boulders ? NULL : &known->boulders,
        .ways = walking.walks_diagonally ? NW_WAYS : NW_STRAIGHT_WAYS,
    };
}

static inline bool has_boulder(const rules *by, int cell) {
    return by->boulders && nw_cells_have(by->boulders, cell);
}

/* Only Sokoban's boulders make a squeeze, and only there is a hero of the usual size kept from one.
 */
static inline bool is_side_of_squeeze(const uint8_t *terrain, const rules *by, int cell) {
    return by->solid >> terrain[cell] & 1 || has_boulder(by, cell);
}

static inline bool allows(const uint8_t *terrain, const rules *by, int from, int to, int way) {
    if (!(by->open >> terrain[to] & 1) || has_boulder(by, to))
        return false;
    if (way < NW_STRAIGHT_WAYS)
        return true;
    if ((by->framed >> terrain[from] | by->framed >> terrain[to]) & 1)
        return false;
    return !by->solid || !is_side_of_squeeze(terrain, by, from + nw_way_east[way]) ||
           !is_side_of_squeeze(terrain, by, to - nw_way_east[way]);
}

nw_walking nw_usual_walking(const nw_game *game) {
    const nh_monster_kind *form = game->youmonst.kind;
    bool in_sokoban = game->level.features & NH_IS_SOKOBAN;
    return (nw_walking){
        .walks_diagonally = game->u.form != NH_GRID_BUG,
        .squeezes = !in_sokoban &&
                    (form->size < NH_LARGE || form->flags1 & (NH_FLOWS | NH_SLITHERS | NH_UNSOLID)),
        .doorways_are_doors = nh_same_level(game->u.where, game->dungeon_topology.rogue),
        .passes_closed_doors = true,
        .passes_boulders = !in_sokoban,
        .passes_traps = true,
        .floats = game->frame.blstats[NW_STAT_CONDITION] &
                      (1 << NH_SHOWS_LEVITATING | 1 << NH_SHOWS_FLYING) ||
                  game->u.situation & NH_UNDERWATER,
    };
}

bool nw_can_step(const nw_known *known, nw_walking walking, int from, int way) {
    rules by = rules_for(known, walking);
    int to = nw_neighbour(from, way);
    return way < by.ways && to >= 0 && allows(known->terrain, &by, from, to, way);
}

void nw_measure_distances(const nw_known *known, nw_walking walking, const nw_cells *avoided,
                          int start, int16_t distances[NW_MAP_CELLS]) {
    rules by = rules_for(known, walking);
    int16_t queue[NW_MAP_CELLS], *next = queue, *end = queue;
    memset(distances, -1, NW_MAP_CELLS * sizeof *distances);
    distances[ *end++ = start] = 0;
    while (next < end) {
        int from = *next++;
        int16_t steps = distances[from] + 1;
#pragma GCC unroll 8
        for (int way = 0; way < NW_WAYS; way++) {
            int to = nw_neighbour(from, way);
            if (to >= 0 && distances[to] < 0 && way < by.ways &&
                allows(known->terrain, &by, from, to, way) &&
                !(avoided && nw_cells_have(avoided, to)))
                distances[ *end++ = to] = steps;
        }
    }
}

int nw_trace_path(const nw_known *known, nw_walking walking, const int16_t distances[NW_MAP_CELLS],
                  int goal, uint8_t ways[NW_MAP_CELLS]) {
    rules by = rules_for(known, walking);
    for (int to = goal, steps = distances[goal]; steps-- > 0;)
        for (int way = 0; way < by.ways; way++) {
            int from = nw_neighbour(to, way ^ 2); /* the opposite way */
            if (from >= 0 && distances[from] == steps &&
                allows(known->terrain, &by, from, to, way)) {
                ways[steps] = way;
                to = from;
                break;
            }
        }
    return distances[goal];
}

const int16_t *nw_know_distances(nw_game *game) {
    nw_known *known = nw_know_map(game);
    nw_walking walking = nw_usual_walking(game);
    int start = nw_heros_cell(game);
    if (known->measured_revision != known->revision + 1 || known->measured_from != start ||
        memcmp(&known->measured_walking, &walking, sizeof walking)) {
        nw_measure_distances(known, walking, NULL, start, known->distances);
        known->measured_revision = known->revision + 1;
        known->measured_from = start;
        known->measured_walking = walking;
    }
    return known->distances;
}
