#include "tasks/sight.h"

#include "observe/descriptions.h"
#include "observe/level_on_show.h"
#include "observe/map.h"

/* A line that fills its field has no NUL. */
static bool contains(const char *line, size_t size, const char *text) {
    return memmem(line, strnlen(line, size), text, strlen(text));
}

static inline bool has_bit(const char *bits, unsigned index) {
    return (uint8_t)bits[index / 8] >> index % 8 & 1;
}

static inline bool has_glyph(const char *kind, unsigned glyph) {
    return glyph <= NH_GLYPH_NONE && has_bit(kind + 1, glyph);
}

static inline bool is_of_kind(const nw_game *game, const char *kind, int cell) {
    switch (*kind) {
    case NW_CELLS_BY_GLYPH: return has_glyph(kind, game->frame.glyphs[cell]);
    case NW_CELLS_BY_CHAR: return has_bit(kind + 1, game->frame.chars[cell]);
    default:
        return nw_cells_have(&game->frame.drawn, cell) &&
               contains(nw_description_of(game, cell), NW_TEXT_SIZE, kind + 1);
    }
}

static inline void tally_cell(const nw_game *game, const char *kind, int cell, nw_tally *tally) {
    uint64_t *word = &tally->cells[cell / 64];
    int64_t was = *word >> cell % 64 & 1, is = is_of_kind(game, kind, cell);
    *word ^= (uint64_t)(was ^ is) << cell % 64;
    tally->count += is - was;
}

int nw_sight_tally(const nw_game *game, const char *kind, bool is_first, nw_tally *tally) {
    const nw_changes *changes = &game->host.changes;
    if (NW_UNLIKELY(!game->frame.in_play))
        *tally = (nw_tally){0};
    /* A description can change while its cell is not redrawn. */
    else if (NW_UNLIKELY(is_first || changes->everything || *kind == NW_CELLS_BY_DESCRIPTION))
        for (int cell = 0; cell < NW_MAP_CELLS; cell++)
            tally_cell(game, kind, cell, tally);
    else
        NW_EACH_CELL (cell, &changes->map)
            tally_cell(game, kind, cell, tally);
    return (int)tally->count;
}

int nw_sight_overlap(const nw_tally *a, const nw_tally *b) {
    int count = 0;
    for (int word = 0; word < NW_MAP_WORDS; word++)
        count += __builtin_popcountll(a->cells[word] & b->cells[word]);
    return count;
}

bool nw_sight_shows(const nw_game *game, const char *kind, double x, double y) {
    return game->frame.in_play && x >= 0 && x < NW_MAP_WIDTH && y >= 0 && y < NH_ROWS &&
           x == (int)x && y == (int)y && is_of_kind(game, kind, (int)y * NW_MAP_WIDTH + (int)x);
}

bool nw_sight_adjacent(const nw_game *game, const char *kind) {
    double x = (double)game->frame.blstats[NW_STAT_X], y = (double)game->frame.blstats[NW_STAT_Y];
    for (int down = -1; down <= 1; down++)
        for (int right = -1; right <= 1; right++)
            if ((down || right) && nw_sight_shows(game, kind, x + right, y + down))
                return true;
    return false;
}

bool nw_sight_underfoot(const nw_game *game, const char *kind, bool feels_next_level) {
    const nw_game *shown = feels_next_level ? game : nw_state_on_show(game);
    unsigned x = shown->u.x, y = shown->u.y;
    return game->frame.in_play && x < NH_COLS && y < NH_ROWS &&
           has_glyph(kind, nw_glyph_as_seen(game, shown->level.cells[x][y].glyph));
}

bool nw_sight_message(const nw_game *game, const char *text) {
    const char *line = game->messages, *end = line + game->port.messages_size;
    for (size_t length; line < end; line += length + 1) {
        size_t shown = length = strlen(line);
        while (shown && line[shown - 1] == ' ') /* a question ends with one, for the cursor */
            shown--;
        if (contains(line, shown, text))
            return true;
    }
    return false;
}

bool nw_sight_top_line(const nw_game *game, const char *text) {
    return game->frame.in_play && contains(game->frame.message, NH_LINE_SIZE, text);
}

int nw_sight_carrying(const nw_game *game, const char *text) {
    const nw_inventory *inventory = &game->frame.inventory;
    int count = 0;
    for (int row = 0; row < NW_INVENTORY_SIZE && *inventory->names[row]; row++)
        count += contains(inventory->names[row], NW_TEXT_SIZE, text);
    return count;
}

int nw_sight_letter_of(const nw_game *game, const char *text) {
    const nw_inventory *inventory = &game->frame.inventory;
    for (int row = 0; row < NW_INVENTORY_SIZE && *inventory->names[row]; row++)
        if (contains(inventory->names[row], NW_TEXT_SIZE, text))
            return inventory->letters[row];
    return 0;
}

int nw_sight_way_to_closed_door(const nw_game *game) {
    enum { UPRIGHT_CLOSED_DOOR = NH_GLYPH_DOORWAY + 3, LEVEL_CLOSED_DOOR };
    static const char ways[] = "ykuh\0lbjn";
    const nw_frame *frame = &game->frame;
    for (int i = 0; frame->in_play && i < 9; i++) {
        int64_t x = frame->blstats[NW_STAT_X] + i % 3 - 1,
                y = frame->blstats[NW_STAT_Y] + i / 3 - 1;
        if (!ways[i] || x < 0 || x >= NW_MAP_WIDTH || y < 0 || y >= NH_ROWS)
            continue;
        int glyph = frame->glyphs[y * NW_MAP_WIDTH + x];
        if (glyph == UPRIGHT_CLOSED_DOOR || glyph == LEVEL_CLOSED_DOOR)
            return ways[i];
    }
    return 0;
}
