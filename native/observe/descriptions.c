#include "observe/descriptions.h"

#include "engine/run.h"
#include "observe/canvas.h"
#include "observe/level_on_show.h"
#include "observe/look.h"
#include "observe/look_key.h"

/* One update adds at most a text for each cell, and the cache is emptied before it would overflow.
 */
enum {
    SPARE_TEXTS = 1024,
    MAX_TEXTS = 1 + NW_MAP_CELLS + SPARE_TEXTS,
    INDEX_SIZE = 4096,
    NO_TEXT = 0
};

/* It starts as zeros, in pages that are not resident until descriptions are first wanted. */
typedef struct {
    bool current;
    uint64_t context, generation;
    size_t text_count; /* besides NO_TEXT */
    nw_cells watched;  /* their descriptions can change without their being drawn */
    nw_cells changed;
    uint16_t shown[NW_MAP_CELLS];
    uint64_t shown_keys[NW_MAP_CELLS];
    uint16_t index[INDEX_SIZE];
    struct {
        uint64_t key;
        char text[NW_TEXT_SIZE];
    } texts[MAX_TEXTS];
} cache;

_Static_assert(NW_DESCRIPTIONS_OFFSET + sizeof(cache) <= NW_REGION_SIZE, "the slot is too small");

static cache *cache_of(const nw_game *game) {
    return (cache *)(nw_slot_of(game) + NW_DESCRIPTIONS_OFFSET);
}

static uint16_t *index_entry(cache *known, uint64_t key) {
    size_t at = key % INDEX_SIZE;
    while (known->index[at] && known->texts[known->index[at]].key != key)
        at = (at + 1) % INDEX_SIZE;
    return &known->index[at];
}

static void show(cache *known, int cell, uint16_t text, uint64_t key) {
    if (known->shown[cell] != text)
        nw_cells_add(&known->changed, cell);
    known->shown[cell] = text;
    known->shown_keys[cell] = key;
}

typedef struct {
    nw_cells left;
    nw_undo undo;
} update;

static void describe(nw_game *game, cache *known, int cell, nw_undo *undo) {
    if (!game->frame.in_play || !nw_cells_have(&game->frame.drawn, cell)) {
        nw_cells_remove(&known->watched, cell);
        show(known, cell, NO_TEXT, 0);
        return;
    }
    nw_look_key key;
    nw_find_look_key(game, known->context, cell, &key);
    if (!(game->fast_paths & NW_FAST_DESCRIPTIONS))
        key = (nw_look_key){.uncacheable = true};
    if (key.steady)
        nw_cells_remove(&known->watched, cell);
    else
        nw_cells_add(&known->watched, cell);
    if (!key.uncacheable && key.hash == known->shown_keys[cell])
        return;
    uint16_t *entry = key.uncacheable ? NULL : index_entry(known, key.hash),
             before = known->shown[cell];
    if (entry && *entry) {
        nw_note_path(game, NW_FAST_DESCRIPTIONS);
        show(known, cell, *entry, key.hash);
        return;
    }
    /* If the engine faults, the cell is left with this empty text. */
    uint16_t added = ++known->text_count;
    known->texts[added].key = key.hash;
    memset(known->texts[added].text, 0, NW_TEXT_SIZE);
    show(known, cell, added, entry ? key.hash : 0);
    nw_look(game, cell, undo, known->texts[added].text);
    if (entry) {
        *entry = added;
    } else if (!memcmp(known->texts[added].text, known->texts[before].text, NW_TEXT_SIZE)) {
        known->shown[cell] = before;
        known->text_count--;
    }
}

static void describe_what_is_left(nw_game *game, void *untyped) {
    update *work = untyped;
    cache *known = cache_of(game);
    NW_EACH_CELL (cell, &work->left) {
        nw_cells_remove(&work->left, cell);
        describe(game, known, cell, &work->undo);
    }
}

static void add_shown_cells(const cache *known, nw_cells *cells) {
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        if (known->shown[cell])
            nw_cells_add(cells, cell);
}

static void empty(cache *known) {
    add_shown_cells(known, &known->changed);
    memset(known->shown, 0, sizeof known->shown);
    memset(known->shown_keys, 0, sizeof known->shown_keys);
    memset(known->index, 0, sizeof known->index);
    known->text_count = 0;
    known->current = false;
}

void nw_descriptions_outdate(nw_game *game) { cache_of(game)->current = false; }

static void bring_up_to_date(nw_game *game, void *unused) {
    (void)unused;
    nw_game_status status = game->status;
    cache *known = cache_of(game);
    if (known->text_count > SPARE_TEXTS)
        empty(known);
    update work;
    work.left = known->watched;
    work.undo.saved = work.undo.in_progress = false;
    uint64_t context = game->frame.in_play ? nw_look_context(game) : 0;
    if (known->current && known->context == context && known->generation == game->host.generation) {
        nw_cells_add_all(&work.left, &game->host.changes.map);
    } else {
        nw_cells_add_all(&work.left, &game->frame.drawn);
        add_shown_cells(known, &work.left);
    }
    if (game->u.x > 0) /* a hero who can't be seen moves without being drawn */
        nw_cells_add(&work.left, nw_cell_at(game->u.x, game->u.y));
    known->current = true;
    known->context = context;
    known->generation = game->host.generation;
    /* A fault in a look is undone with the rest of that look, and the other cells still get their
     * turn. */
    for (nw_call(game, describe_what_is_left, &work); work.undo.in_progress;
         nw_call(game, describe_what_is_left, &work)) {
        nw_look_undo(game, &work.undo);
        game->status = status;
        memset(game->fault, 0, sizeof game->fault);
    }
}

void nw_descriptions_update(nw_game *game) {
    if (game->frame.nle_descriptions || game->status == NW_GAME_FAULTED ||
        game->status == NW_GAME_EMPTY)
        return;
    if (!nw_view_level_on_show(game, bring_up_to_date, NULL))
        empty(cache_of(game));
}

const char *nw_description_of(const nw_game *game, int cell) {
    const cache *known = cache_of(game);
    if (game->frame.nle_descriptions && game->frame.in_play)
        return game->frame.nle_descriptions[cell];
    return known->texts[known->shown[cell]].text;
}

static void write_crop(const nw_game *game, const nw_canvas *canvas) {
    char *text = canvas->bytes;
    for (int32_t y = 0; y < canvas->height; y++)
        for (int32_t x = 0; x < canvas->width; x++, text += NW_TEXT_SIZE) {
            int cell = nw_cell_under(canvas, x, y);
            if (cell >= 0 && nw_cells_have(&game->frame.drawn, cell))
                memcpy(text, nw_description_of(game, cell), NW_TEXT_SIZE);
            else
                memset(text, cell < 0 ? canvas->pad : 0, NW_TEXT_SIZE);
        }
}

void nw_write_screen_descriptions(nw_game *game, const nw_canvas *canvas) {
    if (canvas->is_crop) {
        write_crop(game, canvas);
        return;
    }
    char (*texts)[NW_TEXT_SIZE] = canvas->bytes;
    bool are_nles = game->frame.nle_descriptions;
    const nw_cells *cells = are_nles ? &game->host.changes.map : &cache_of(game)->changed;
    if (!canvas->has_last_frame || (are_nles && game->host.changes.everything)) {
        memset(texts, 0, NW_MAP_CELLS * NW_TEXT_SIZE);
        cells = &game->frame.drawn;
    }
    NW_EACH_CELL (cell, cells)
        memcpy(texts[cell], nw_description_of(game, cell), NW_TEXT_SIZE);
    if (canvas->has_last_frame && !are_nles)
        nw_cells_clear(&cache_of(game)->changed);
}
