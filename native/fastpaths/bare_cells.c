/* Redrawing the many cells that come into view or leave it at once.
 *
 * What the engine shows and remembers for a cell with nothing in it depends on the cell's own bytes
 * and on whether it is in sight, not on where it is. So the engine redraws the first cell of each
 * kind, and the others become copies of that one. */
#include "fastpaths/bare_cells.h"

#include "fastpaths/glyph_buffer.h"
#include "state/hero.h"

enum { FEWEST_CELLS = 16, MODEL_BITS = 5 };
enum { NEEDED_PATHS = NW_FAST_CELLS | NW_FAST_GLYPH_BUFFER };

typedef struct {
    uint64_t kind; /* never 0 */
    uint16_t remembered, shown;
    uint8_t flags;
} model;

/* The angles from which a cell was seen matter only to the shape of a wall in sight. */
static uint64_t kind_of(const nh_cell *cell, bool in_sight) {
    uint64_t angles = in_sight && cell->type < NH_POOL ? cell->seen_from : 0;
    return (uint32_t)cell->glyph | (uint64_t)(uint8_t)cell->type << 32 | angles << 40 |
           (uint64_t)cell->flags << 48 | (uint64_t)(1 + in_sight) << 56;
}

static void copy_models(nw_game *game, const nh_coord *cells, size_t count) {
    model models[1 << MODEL_BITS] = {0};
    uint32_t trapped_rows[NH_COLS] = {0};
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
        if ((unsigned)trap->at.x < NH_COLS && (unsigned)trap->at.y < NH_ROWS)
            trapped_rows[trap->at.x] |= 1u << trap->at.y;
    for (const nh_coord *at = cells; at < cells + count; at++) {
        int x = at->x, y = at->y;
        bool in_sight = game->viz_array[y][x] & NH_IN_SIGHT;
        if (!x || game->level.monsters[x][y] || nh_is_hero_at(game, x, y) ||
            (in_sight && (game->level.objects[x][y] || trapped_rows[x] >> y & 1))) {
            NH(game, newsym)(x, y);
            continue;
        }
        nh_cell *cell = &game->level.cells[x][y];
        uint64_t kind = kind_of(cell, in_sight);
        model *known = &models[nw_hash(0, kind) >> (64 - MODEL_BITS)];
        if (known->kind == kind) {
            nw_note_path(game, NW_FAST_CELLS);
            cell->glyph = known->remembered;
            cell->flags = known->flags;
            nw_glyph_buffer_set(game, nw_cell_at(x, y), known->shown);
        } else {
            NH(game, newsym)(x, y);
            *known = (model){kind, cell->glyph, game->glyph_buffer.glyphs[nw_cell_at(x, y)],
                             cell->flags};
        }
    }
}

void nw_redraw_cells(nw_game *game, const nh_coord *cells, size_t count) {
    if (count >= FEWEST_CELLS && (game->fast_paths & NEEDED_PATHS) == NEEDED_PATHS &&
        !game->had_regions && !nh_is_cut_off(game) && !game->program_state.hung_up)
        copy_models(game, cells, count);
    else
        for (size_t i = 0; i < count; i++)
            NH(game, newsym)(cells[i].x, cells[i].y);
}
