/* glyphs, chars, colors and specials. A cell is worked out when it is drawn, since a pile's mark,
 * for one, depends on what lay there at that moment. Their values are NLE's observation format,
 * which its winrl.cc defines. */
#include "observe/map.h"

#include "engine/library.h"
#include "observe/level_on_show.h"
#include "state/hero.h"

int nw_glyph_as_seen(const nw_game *game, int glyph) {
    unsigned kind = glyph - NH_GLYPH_OBJECT;
    return kind < NH_OBJECT_KINDS ? NH_GLYPH_OBJECT + game->objects[kind].appearance : glyph;
}

void nw_map_clear(nw_game *game) {
    nw_frame *frame = &game->frame;
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        frame->glyphs[cell] = NH_GLYPH_STONE;
    frame->known_cells = 0;
    memset(frame->chars, ' ', sizeof frame->chars);
    memset(frame->colors, 0, sizeof frame->colors);
    memset(frame->specials, 0, sizeof frame->specials);
    if (frame->nle_descriptions)
        NW_EACH_CELL (cell, &frame->drawn)
            memset(frame->nle_descriptions[cell], 0, NW_TEXT_SIZE);
    nw_cells_add_all(&game->host.changes.map, &frame->drawn);
    nw_cells_clear(&frame->drawn);
    if (game->host.known)
        game->host.known->context = 0;
    nw_forget_level_left(game);
}

void nw_map_describe(nw_game *game, int x, int y, char text[NW_TEXT_SIZE]) {
    char sentence[4 * NH_LINE_SIZE];
    const char *match = "";
    if (!NH(game, do_screen_description)((nh_coord){x, y}, true, 0, sentence, &match, NULL))
        match = "";
    size_t length = strnlen(match, NW_TEXT_SIZE);
    memcpy(text, match, length);
    memset(text + length, 0, NW_TEXT_SIZE - length);
}

static inline void set_glyph(nw_frame *frame, int cell, int glyph) {
    frame->known_cells += (glyph != NH_GLYPH_STONE) - (frame->glyphs[cell] != NH_GLYPH_STONE);
    frame->glyphs[cell] = glyph;
}

void nw_map_draw(nw_game *game, int x, int y, int glyph) {
    nw_frame *frame = &game->frame;
    int cell = nw_cell_at(x, y), symbol, color;
    unsigned special;
    if ((unsigned)cell >= NW_MAP_CELLS)
        return;
    NH(game, mapglyph)(glyph, &symbol, &color, &special, x, y, 0);
    if (color == NH_BLACK && glyph != NH_GLYPH_STONE) /* what a terminal shows for black */
        color = game->iflags.dark_gray ? NH_BRIGHT : NH_BLUE;
    set_glyph(frame, cell, nw_glyph_as_seen(game, glyph));
    frame->chars[cell] = symbol;
    frame->colors[cell] = color;
    frame->specials[cell] = special;
    frame->drawn_as[cell] = glyph | (nh_is_next_to(game, x, y) ? NW_DRAWN_NEAR : 0) |
                            (*game->u.shops ? NW_DRAWN_IN_SHOP : 0);
    nw_cells_add(&frame->drawn, cell);
    nw_cells_add(&game->host.changes.map, cell);
    if (frame->nle_descriptions) { /* NLE's are made at once, with every effect on the game */
        nw_map_describe(game, x, y, frame->nle_descriptions[cell]);
        /* That can stop at a --More--, whose frame is published without the new text. */
        nw_cells_add(&game->host.changes.map, cell);
    }
}

/* Away from the hero, a piece of terrain looks the same wherever it is. So the engine is asked
 * about the first cell of each kind, and the others are copies of that one. */
int nw_map_draw_cells(nw_game *game, const nw_cells *cells, const uint16_t *glyphs) {
    nw_frame *frame = &game->frame;
    uint16_t first_of_kind[NH_MAP_SYMBOLS] = {0}; /* one more than the cell */
    int last = -1, corner = nw_cell_at(game->u.x - 1, game->u.y - 1);
    NW_EACH_CELL (cell, cells) {
        unsigned kind = glyphs[cell] - NH_GLYPH_TERRAIN, past_corner = cell - corner;
        bool is_common = kind < NH_MAP_SYMBOLS &&
                         (past_corner >= 3 * NW_MAP_WIDTH || past_corner % NW_MAP_WIDTH >= 3);
        if (is_common && first_of_kind[kind]) {
            nw_note_path(game, NW_FAST_SYMBOLS);
            int model = first_of_kind[kind] - 1;
            set_glyph(frame, cell, glyphs[cell]);
            frame->chars[cell] = frame->chars[model];
            frame->colors[cell] = frame->colors[model];
            frame->specials[cell] = frame->specials[model];
            frame->drawn_as[cell] = frame->drawn_as[model];
        } else {
            nw_map_draw(game, nw_cell_x(cell), nw_cell_y(cell), glyphs[cell]);
            if (is_common)
                first_of_kind[kind] = cell + 1;
        }
        last = cell;
    }
    nw_cells_add_all(&frame->drawn, cells);
    nw_cells_add_all(&game->host.changes.map, cells);
    return last;
}
