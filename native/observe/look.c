/* Describing a cell marks things as seen, makes and frees objects, recycles name buffers and draws
 * random numbers. All of that falls in the small variables, the statics, the top of the heap and
 * the cell's own contents, so those are put back. A test hashes the game's whole memory to check
 * it. */
#include "observe/look.h"

#include "engine/heap.h"
#include "engine/lane.h"
#include "observe/map.h"
#include "state/hero.h"

enum { SUPPLIED_DRAWS = 64 };

typedef struct {
    void *place;
    size_t size; /* a multiple of eight; that many bytes follow */
} record;

static void remember(nw_undo *undo, void *place, size_t size) {
    if (undo->records) {
        record *added = (record *)(undo->records + undo->records_size);
        *added = (record){place, size};
        memcpy(added + 1, place, size);
    }
    undo->records_size += sizeof(record) + size;
}

/* Without room for records, this only measures them. */
static void remember_contents(nw_game *game, int x, int y, nw_undo *undo) {
    undo->records_size = 0;
    bool may_ask_price =
        game->level.cells[x][y].room & NH_ROOM_NUMBER_BITS || nh_is_hero_at(game, x, y);
    /* Asking a price makes a shopkeeper whose mood has changed revise the bill. */
    for (nh_monster *keeper = may_ask_price ? game->level.all_monsters : NULL; keeper;
         keeper = keeper->next)
        if (keeper->extra && keeper->extra->shop)
            remember(undo, keeper->extra->shop, sizeof(nh_shop));
    for (nh_object *object = game->level.objects[x][y]; object; object = object->next_here)
        remember(undo, object, sizeof *object);
    for (nh_object *object = game->level.buried; object; object = object->next)
        if (object->at.x == x && object->at.y == y)
            remember(undo, object, sizeof *object);
    nh_monster *monster = game->level.monsters[x][y];
    if (monster) {
        remember(undo, monster, sizeof *monster);
        for (nh_trap *trap = game->ftrap; trap; trap = trap->next)
            if (trap->at.x == monster->at.x && trap->at.y == monster->at.y)
                remember(undo, trap, sizeof *trap);
    }
}

/* Hallucinated names differ by cell and by turn, whichever cells were described before. */
static void supply_random_numbers(nw_game *game, int cell) {
    uint64_t draw = nw_hash(cell + 1, game->moves);
    for (nh_rng *rng = game->rnglist; rng < game->rnglist + NW_COUNT(game->rnglist); rng++)
        for (rng->left = 0; rng->left < SUPPLIED_DRAWS; rng->left++)
            rng->ready[rng->left] = draw = nw_hash(draw, rng->left + 1);
}

/* NLE describes an object when it is drawn, in more detail from beside it and with a price from
 * inside its shop. So the hero is put back in that position. */
static void stand_as_when_drawn(nw_game *game, int x, int y, uint16_t drawn_as) {
    game->u.x = drawn_as & NW_DRAWN_NEAR ? x - 1 : (x + NH_COLS / 2) % NH_COLS;
    game->u.y = y;
    memset(game->u.shops, 0, sizeof game->u.shops);
    if (drawn_as & NW_DRAWN_IN_SHOP)
        game->u.shops[0] = game->level.cells[x][y].room & NH_ROOM_NUMBER_BITS;
}

void nw_look_begin(nw_game *game, int cell, nw_undo *undo) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell);
    if (!undo->saved) {
        nw_lane_save(game);
        memcpy(undo->variables, game->before_look, sizeof undo->variables);
        undo->saved = true;
    }
    undo->in_progress = game->host.looking = true;
    undo->records = NULL;
    remember_contents(game, x, y, undo);
    undo->records = nw_malloc(undo->records_size);
    remember_contents(game, x, y, undo);
    supply_random_numbers(game, cell);
}

void nw_look(nw_game *game, int cell, nw_undo *undo, char text[NW_TEXT_SIZE]) {
    int x = nw_cell_x(cell), y = nw_cell_y(cell);
    nw_look_begin(game, cell, undo);
    uint16_t drawn_as = game->frame.drawn_as[cell];
    if (nh_is_object_glyph(drawn_as & NW_DRAWN_GLYPH) && !nh_is_hero_at(game, x, y) &&
        !nh_is_cut_off(game))
        stand_as_when_drawn(game, x, y, drawn_as);
    nw_map_describe(game, x, y, text);
    nw_look_undo(game, undo);
}

void nw_look_undo(nw_game *game, nw_undo *undo) {
    for (size_t at = 0; undo->records && at < undo->records_size;) {
        const record *saved = (const record *)(undo->records + at);
        memcpy(saved->place, saved + 1, saved->size);
        at += sizeof *saved + saved->size;
    }
    memcpy(game->before_look, undo->variables, sizeof undo->variables);
    nw_lane_drop(game);
    nw_lane_admit(game);
    undo->in_progress = game->host.looking = false;
}
