/* The terrain is what NetHack's #terrain shows with known traps. Where that is blank, looking at
 * the cell tells rock from what is unexplored. */
#include "knowledge/map.h"

#include "state/hero.h"

#define T(name) NW_TERRAIN_##name

/* By the map's symbols, up to the traps. */
static const uint8_t terrain_of_symbol[NH_GLYPH_FIRST_TRAP - NH_GLYPH_TERRAIN] = {
    T(ROCK),
    [1 ... 11] = T(WALL),
    T(DOORWAY),
    T(OPEN_DOOR),
    T(OPEN_DOOR),
    T(CLOSED_DOOR),
    T(CLOSED_DOOR),
    T(IRON_BARS),
    T(TREE),
    T(FLOOR),
    T(FLOOR),
    T(CORRIDOR),
    T(CORRIDOR),
    T(STAIRS_UP),
    T(STAIRS_DOWN),
    T(LADDER_UP),
    T(LADDER_DOWN),
    T(ALTAR),
    T(GRAVE),
    T(THRONE),
    T(SINK),
    T(FOUNTAIN),
    T(WATER),
    T(ICE),
    T(LAVA),
    T(LOWERED_DRAWBRIDGE),
    T(LOWERED_DRAWBRIDGE),
    T(RAISED_DRAWBRIDGE),
    T(RAISED_DRAWBRIDGE),
    T(AIR),
    T(CLOUD),
    T(WATER),
};

/* Secret doors and corridors pass for what they look like. */
static nw_terrain terrain_of_type(int type, int flags) {
    switch (type) {
    case 1 ... NH_DRAWBRIDGE_WALL - 1:
    case NH_SECRET_DOOR: return T(WALL);
    case NH_DRAWBRIDGE_WALL: return T(RAISED_DRAWBRIDGE);
    case NH_TREE: return T(TREE);
    case NH_POOL ... NH_RAISED_DRAWBRIDGE - 1: return T(WATER);
    case NH_RAISED_DRAWBRIDGE:
        return flags & NH_OVER_LAVA    ? T(LAVA)
               : flags & NH_OVER_ICE   ? T(ICE)
               : flags & NH_OVER_FLOOR ? T(FLOOR)
                                       : T(WATER);
    case NH_LAVA: return T(LAVA);
    case NH_IRON_BARS: return T(IRON_BARS);
    case NH_DOOR:
        return !flags || flags & NH_DOOR_BROKEN ? T(DOORWAY)
               : flags & NH_DOOR_OPEN           ? T(OPEN_DOOR)
                                                : T(CLOSED_DOOR);
    case NH_CORRIDOR: return T(CORRIDOR);
    case NH_FLOOR: return T(FLOOR);
    case NH_STAIRS: return flags & NH_LEADS_DOWN ? T(STAIRS_DOWN) : T(STAIRS_UP);
    case NH_LADDER: return flags & NH_LEADS_DOWN ? T(LADDER_DOWN) : T(LADDER_UP);
    case NH_FOUNTAIN: return T(FOUNTAIN);
    case NH_THRONE: return T(THRONE);
    case NH_SINK: return T(SINK);
    case NH_GRAVE: return T(GRAVE);
    case NH_ALTAR: return T(ALTAR);
    case NH_ICE: return T(ICE);
    case NH_LOWERED_DRAWBRIDGE: return T(LOWERED_DRAWBRIDGE);
    case NH_AIR: return T(AIR);
    case NH_CLOUD: return T(CLOUD);
    default: return T(ROCK);
    }
}

/* On the planes of Air and Water the hero remembers nothing. */
static bool has_memory(const nw_game *game) { return game->level.features & NH_IS_REMEMBERED; }

static bool is_monster_glyph(int glyph) {
    return glyph < NH_GLYPH_BODY || (glyph >= NH_GLYPH_RIDDEN && glyph < NH_GLYPH_OBJECT) ||
           (glyph >= NH_GLYPH_WARNING && glyph < NH_GLYPH_STATUE);
}

int nw_remembered_glyph(const nw_game *game, int cell) {
    if (NW_UNLIKELY(!has_memory(game)) && nw_cells_have(&game->frame.drawn, cell) &&
        !is_monster_glyph(game->frame.glyphs[cell]))
        return game->frame.drawn_as[cell] & NW_DRAWN_GLYPH;
    if (NW_UNLIKELY(!has_memory(game)) && nw_is_visible(game, cell))
        return NH_GLYPH_INVISIBLE;
    return game->level.cells[nw_cell_x(cell)][nw_cell_y(cell)].glyph;
}

/* The ground under an object, or under the mark of a monster. */
static nw_terrain covered_terrain(const nw_game *game, int x, int y) {
    const nh_cell *ground = &game->level.cells[x][y];
    nw_terrain terrain = ground->seen_from ? terrain_of_type(game->lastseentyp[x][y],
                                                             ground->flags & NH_CELL_FLAG_BITS)
                                           : T(UNSEEN);
    if (terrain != T(WATER) && terrain != T(LAVA))
        for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
            if (trap->at.x == x && trap->at.y == y && trap->kind & NH_TRAP_SEEN)
                return nh_is_hallucinating(game)
                           ? T(TRAP)
                           : NW_MIN(T(TRAP) + (trap->kind & NH_TRAP_KIND_BITS), T(COUNT) - 1);
    return terrain;
}

/* A cell that is drawn blank. Under some options the floor of a dark room is. */
static nw_terrain blank_terrain(const nw_game *game, int x, int y) {
    if (!game->level.cells[x][y].seen_from)
        return T(UNSEEN);
    int type = game->lastseentyp[x][y];
    return type < NH_POOL ? T(ROCK) : type == NH_FLOOR ? T(FLOOR) : T(UNSEEN);
}

static inline void put_in(nw_cells *cells, int cell, bool belongs) {
    if (belongs) {
        nw_cells_add(cells, cell);
    } else if (cells->words_in_use >> cell / 64 & 1) {
        nw_cells_remove(cells, cell);
        cells->words_in_use ^= (uint64_t)!cells->words[cell / 64] << cell / 64;
    }
}

static inline void update_cell(const nw_game *game, nw_known *known, int cell) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell), glyph = nw_remembered_glyph(game, cell);
    bool is_covered = glyph < NH_GLYPH_TERRAIN || glyph > NH_GLYPH_LAST_TRAP;
    nw_terrain terrain = is_covered                ? covered_terrain(game, x, y)
                         : glyph == NH_GLYPH_STONE ? blank_terrain(game, x, y)
                         : glyph < NH_GLYPH_FIRST_TRAP
                             ? terrain_of_symbol[glyph - NH_GLYPH_TERRAIN]
                             : (nw_terrain)(T(ARROW_TRAP) + glyph - NH_GLYPH_FIRST_TRAP);
    if (known->terrain[cell] != terrain) {
        known->terrain[cell] = terrain;
        known->revision++;
        nw_cells_add(&known->changed, cell);
    }
    bool is_boulder = glyph == NH_GLYPH_OBJECT + NH_BOULDER;
    if (is_covered || nw_cells_have(&known->objects, cell)) {
        known->revision += is_boulder != nw_cells_have(&known->boulders, cell);
        put_in(&known->boulders, cell, is_boulder);
        put_in(&known->objects, cell, nh_is_object_glyph(glyph));
    }
    /* The engine remembers a covered cell's type, but not its flags. */
    int type = is_covered ? game->lastseentyp[x][y] : 0;
    put_in(&known->watched, cell,
           type == NH_DOOR || type == NH_RAISED_DRAWBRIDGE || type == NH_STAIRS ||
               type == NH_LADDER);
}

static inline void update_monsters(const nw_game *game, nw_known *known, const nw_cells *cells) {
    NW_EACH_CELL (cell, cells)
        put_in(&known->monsters, cell, is_monster_glyph(game->frame.glyphs[cell]));
}

/* Most of a map is unseen, so only the rest is worked out. */
static void start_afresh(const nw_game *game, nw_known *known) {
    nw_cells_add_all(&known->outdated, &known->objects);
    nw_cells_add_all(&known->outdated, &game->frame.drawn);
    for (int x = 1; x < NH_COLS; x++)
        for (int y = 0; y < NH_ROWS; y++) {
            const nh_cell *ground = &game->level.cells[x][y];
            if ((ground->glyph ^ NH_GLYPH_STONE) | ground->seen_from |
                known->terrain[nw_cell_at(x, y)])
                nw_cells_add(&known->outdated, nw_cell_at(x, y));
        }
    nw_cells_clear(&known->monsters);
    update_monsters(game, known, &game->frame.drawn);
}

static uint64_t context_of(const nw_game *game) {
    uint64_t context = nw_hash(0, game->host.generation << 24 | game->u.where.dnum << 16 |
                                      game->u.where.dlevel << 8 | nh_is_hallucinating(game));
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
        if (trap->kind & NH_TRAP_SEEN)
            context = nw_hash(context, trap->at.x << 16 | trap->at.y << 8 | trap->kind);
    return context | 1;
}

nw_known *nw_know_map(nw_game *game) {
    nw_known *known = nw_known_of(game);
    nw_know_sight(game);
    uint64_t context = context_of(game);
    if (known->context != context || !has_memory(game))
        start_afresh(game, known);
    nw_cells_add_all(&known->outdated, &known->watched);
    NW_EACH_CELL (cell, &known->outdated)
        update_cell(game, known, cell);
    nw_cells_add_all(&known->redrawn, &game->host.changes.map);
    update_monsters(game, known, &known->redrawn);
    nw_cells_clear(&known->outdated);
    nw_cells_clear(&known->redrawn);
    known->context = context;
    return known;
}

int nw_nearest_cells(const nw_cells *cells, int centre, int *nearest, int room) {
    enum { CELL_BITS = 11, LINE_BITS = 13 };
    int count = 0, x = nw_cell_x(centre), y = nw_cell_y(centre);
    NW_EACH_CELL (cell, cells) { /* until the end, `nearest` has what it is sorted by */
        int east = __builtin_abs(nw_cell_x(cell) - x), south = __builtin_abs(nw_cell_y(cell) - y);
        int rank =
            (NW_MAX(east, south) << LINE_BITS | (east * east + south * south)) << CELL_BITS | cell;
        int place = count;
        count += count < room;
        for (; place && nearest[place - 1] > rank; place--)
            if (place < room)
                nearest[place] = nearest[place - 1];
        if (place < room)
            nearest[place] = rank;
    }
    for (int i = 0; i < count; i++)
        nearest[i] &= (1 << CELL_BITS) - 1;
    return count;
}
