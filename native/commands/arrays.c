/* Writes the masks and the open question to a caller's arrays. */
#include "commands/masks.h"
#include "commands/question.h"
#include "knowledge/items.h"
#include "observe/canvas.h"

void nw_write_verb_mask(nw_game *game, const nw_canvas *canvas) {
    const nw_leave *verbs = nw_know_masks(game);
    for (int verb = 0; verb < NW_VERB_COUNT; verb++)
        ((bool *)canvas->bytes)[verb] = verbs[verb].is_allowed;
}

/* Writes a byte for each bit of a set, up to its highest. */
static inline void spread(uint64_t set, bool *row, size_t size) {
    for (size_t at = 0; set; at += 8, set >>= 8) {
        uint64_t bytes =
            ((set & 0xff) * 0x0101010101010101 & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f;
        bytes = bytes >> 7 & 0x0101010101010101;
        if (at + 8 <= size)
            memcpy(row + at, &bytes, 8);
        else
            memcpy(row + at, &bytes, size % 8);
    }
}

void nw_write_choice_mask(nw_game *game, const nw_canvas *canvas) {
    const nw_leave *verbs = nw_know_masks(game);
    bool (*rows)[NW_MAX_CHOICES] = memset(canvas->bytes, 0, NW_VERB_COUNT * sizeof *rows);
    for (int verb = 0; verb < NW_VERB_COUNT; verb++)
        spread(verbs[verb].choices, rows[verb], sizeof *rows);
}

void nw_write_direction_mask(nw_game *game, const nw_canvas *canvas) {
    const nw_leave *verbs = nw_know_masks(game);
    bool (*rows)[NW_DIRECTION_COUNT] = memset(canvas->bytes, 0, NW_VERB_COUNT * sizeof *rows);
    for (int verb = 0; verb < NW_VERB_COUNT; verb++)
        spread(verbs[verb].directions, rows[verb], sizeof *rows);
}

void nw_write_cell_mask(nw_game *game, const nw_canvas *canvas) {
    const nw_leave *verbs = nw_know_masks(game);
    bool whole[NW_MAP_CELLS], *cells = canvas->is_crop ? whole : canvas->bytes;
    if (verbs[NW_VERB_GO_TO].is_allowed)
        memcpy(cells, nw_known_of(game)->masks.reach.cells, NW_MAP_CELLS);
    else
        memset(cells, verbs[NW_VERB_POINT].is_allowed, NW_MAP_CELLS);
    if (canvas->is_crop)
        nw_paint(canvas, (nw_grid){whole, NH_ROWS, NW_MAP_WIDTH, 1}, &canvas->pad);
}

void nw_write_question(nw_game *game, const nw_canvas *canvas) {
    int16_t *entries = canvas->bytes;
    const char *text = nw_question_text(game);
    entries[0] = nw_open_question(game);
    nw_tokens(text, strlen(text), entries + 1, NW_MESSAGE_TOKENS - 1);
}

void nw_write_options(nw_game *game, const nw_canvas *canvas) {
    enum { WORDS = 1 + (offsetof(nw_item, word_6) - offsetof(nw_item, word_1)) / sizeof(int16_t) };
    nw_item *rows = memset(canvas->bytes, 0, NW_MAX_CHOICES * sizeof *rows);
    const nh_object *objects[NW_MAX_CHOICES];
    nw_options options;
    nw_list_options(game, &options);
    for (int row = 0; row < options.count; row++) {
        const nw_option *option = &options.rows[row];
        if ((objects[row] = option->object)) {
            rows[row] = nw_item_of(game, option->object, true);
        } else {
            int16_t words[WORDS];
            nw_tokens(option->words, option->length, words, WORDS);
            rows[row] = (nw_item){.present = true, .kind = -1};
            memcpy((char *)&rows[row] + offsetof(nw_item, word_1), words, sizeof words);
        }
        rows[row].chosen = option->chosen;
    }
    if (options.count)
        nw_add_prices(game, objects, rows, options.count);
}
