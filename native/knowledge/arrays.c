/* Writes what the player knows to a caller's arrays. Outside play, all is unseen and empty. */
#include "knowledge/abilities.h"
#include "knowledge/floor.h"
#include "knowledge/hero.h"
#include "knowledge/inventory.h"
#include "knowledge/monsters.h"
#include "knowledge/paths.h"
#include "observe/canvas.h"
#include "observe/level_on_show.h"

typedef void writer(nw_game *game, const nw_canvas *canvas);

/* Whether the array holds the last frame, and that was one of play in this same game. Play can't
 * begin or end without a change of everything. */
static bool needs_only_changes(const nw_game *game, const nw_canvas *canvas) {
    return canvas->has_last_frame && !game->host.changes.everything;
}

typedef struct {
    writer *write;
    const nw_canvas *canvas;
} job;

static void write_if_readable(nw_game *game, void *untyped) {
    job *work = untyped;
    if (nw_is_readable(game)) {
        work->write(game, work->canvas);
        work->write = NULL;
    }
}

/* Returns false if there is no level to read. */
static inline bool write_level_on_show(nw_game *game, const nw_canvas *canvas, writer *write) {
    const nw_changes *changes = &game->host.changes;
    if (needs_only_changes(game, canvas) && !changes->play_went_on && !changes->map.words_in_use)
        return true;
    job work = {write, canvas};
    if (NW_UNLIKELY(game->shared[NW_SHARED_LEVEL_LEFT]))
        nw_view_level_on_show(game, write_if_readable, &work);
    else
        write_if_readable(game, &work);
    return !work.write;
}

/* ---- Maps ---- */

static void paint(const nw_canvas *canvas, const void *cells, size_t cell_size) {
    if (canvas->is_crop)
        nw_paint(canvas, (nw_grid){cells, NH_ROWS, NW_MAP_WIDTH, cell_size}, &canvas->pad);
    else
        memcpy(canvas->bytes, cells, NW_MAP_CELLS * cell_size);
}

static void write_terrain(nw_game *game, const nw_canvas *canvas) {
    nw_known *known = nw_know_map(game);
    if (needs_only_changes(game, canvas))
        NW_EACH_CELL (cell, &known->changed)
            ((uint8_t *)canvas->bytes)[cell] = known->terrain[cell];
    else
        paint(canvas, known->terrain, 1);
    if (canvas->has_last_frame)
        nw_cells_clear(&known->changed);
}

static void write_visible(nw_game *game, const nw_canvas *canvas) {
    typedef uint8_t run __attribute__((vector_size(16), aligned(1), may_alias));
    uint8_t whole[NW_MAP_CELLS], *cells = canvas->is_crop ? whole : canvas->bytes;
    nw_know_sight(game);
    for (int y = 0; y < NH_ROWS; y++) {
        const uint8_t *sight = game->viz_array[y] + 1;
        for (int start = 0; start < NW_MAP_WIDTH; start += sizeof(run)) {
            int x = NW_MIN(start, NW_MAP_WIDTH - (int)sizeof(run)); /* the last two overlap */
            *(run *)(cells + y * NW_MAP_WIDTH + x) =
                (*(const run *)(sight + x) & NH_IN_SIGHT) / NH_IN_SIGHT;
        }
    }
    if (canvas->is_crop)
        paint(canvas, whole, 1);
}

static void write_visits(nw_game *game, const nw_canvas *canvas) {
    paint(canvas, game->visits, sizeof *game->visits);
}

static void write_distances(nw_game *game, const nw_canvas *canvas) {
    paint(canvas, nw_know_distances(game), sizeof(int16_t));
}

/* ---- Tables ---- */

/* Clears the rows after the first `count`. `in_use` is how many the last frame had. */
static inline void clear_rest(const nw_game *game, const nw_canvas *canvas, size_t row_size,
                              int rows, int count, uint8_t *in_use) {
    int end = needs_only_changes(game, canvas) ? *in_use : rows;
    if (end > count)
        memset((char *)canvas->bytes + count * row_size, 0, (end - count) * row_size);
    /* A whole frame may or may not be for the arrays that are used again. */
    *in_use = canvas->has_last_frame ? count : NW_MAX(*in_use, count);
}

static void write_monsters(nw_game *game, const nw_canvas *canvas) {
    int count = nw_list_monsters(game, canvas->bytes, NW_MONSTER_ROWS);
    clear_rest(game, canvas, sizeof(nw_monster), NW_MONSTER_ROWS, count,
               &nw_known_of(game)->shown.monsters);
}

static void write_objects(nw_game *game, const nw_canvas *canvas) {
    int count = nw_list_objects(game, canvas->bytes, NW_OBJECT_ROWS);
    clear_rest(game, canvas, sizeof(nw_item), NW_OBJECT_ROWS, count,
               &nw_known_of(game)->shown.objects);
}

static void write_underfoot(nw_game *game, const nw_canvas *canvas) {
    int count = nw_list_underfoot(game, canvas->bytes, NW_UNDERFOOT_ROWS);
    clear_rest(game, canvas, sizeof(nw_item), NW_UNDERFOOT_ROWS, count,
               &nw_known_of(game)->shown.underfoot);
}

static void write_spells(nw_game *game, const nw_canvas *canvas) {
    int count = nw_list_spells(game, canvas->bytes, NW_SPELL_ROWS);
    clear_rest(game, canvas, sizeof(nw_spell), NW_SPELL_ROWS, count,
               &nw_known_of(game)->shown.spells);
}

static void write_inventory(nw_game *game, const nw_canvas *canvas) {
    nw_known *known = nw_know_inventory(game);
    nw_item *rows = canvas->bytes;
    if (needs_only_changes(game, canvas)) {
        NW_EACH_BIT (row, known->changed_items)
            rows[row] = known->inventory[row];
    } else {
        memcpy(rows, known->inventory, known->item_count * sizeof *rows);
        memset(rows + known->item_count, 0, (NW_INVENTORY_SIZE - known->item_count) * sizeof *rows);
    }
    if (canvas->has_last_frame)
        known->changed_items = 0;
}

static void write_skills(nw_game *game, const nw_canvas *canvas) {
    for (int skill = 0; skill < NH_SKILLS; skill++)
        ((nw_training *)canvas->bytes)[skill] = nw_training_in(game, skill);
}

static void write_discoveries(nw_game *game, const nw_canvas *canvas) {
    memcpy(canvas->bytes, nw_know_discoveries(game), NH_OBJECT_KINDS);
}

static void write_hero(nw_game *game, const nw_canvas *canvas) {
    *(nw_hero *)canvas->bytes = nw_know_hero(game);
}

/* ---- The keys ---- */

#define WRITER(name, size, unseen_byte)                            \
    void nw_write_##name(nw_game *game, const nw_canvas *canvas) { \
        if (!write_level_on_show(game, canvas, write_##name))      \
            memset(canvas->bytes, unseen_byte, size);              \
    }
#define CELLS ((size_t)canvas->height * canvas->width)

WRITER(terrain, CELLS, NW_TERRAIN_UNSEEN)
WRITER(visible, CELLS, 0)
WRITER(visits, CELLS * sizeof(int16_t), 0)
WRITER(distances, CELLS * sizeof(int16_t), -1)
WRITER(monsters, NW_MONSTER_ROWS * sizeof(nw_monster), 0)
WRITER(objects, NW_OBJECT_ROWS * sizeof(nw_item), 0)
WRITER(underfoot, NW_UNDERFOOT_ROWS * sizeof(nw_item), 0)
WRITER(inventory, NW_INVENTORY_SIZE * sizeof(nw_item), 0)
WRITER(spells, NW_SPELL_ROWS * sizeof(nw_spell), 0)
WRITER(skills, NH_SKILLS * sizeof(nw_training), 0)
WRITER(discoveries, NH_OBJECT_KINDS, 0)
WRITER(hero, sizeof(nw_hero), 0)

void nw_write_message_tokens(nw_game *game, const nw_canvas *canvas) {
    nw_tokens(game->messages, NW_MIN(game->port.messages_size, NW_MESSAGES_SIZE), canvas->bytes,
              NW_MESSAGE_TOKENS);
}
