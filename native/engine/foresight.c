/* The places and sizes are from benchmarks/cache_lines.py. */
#include "engine/foresight.h"

enum { TURNS_BETWEEN_LISTS = 8 };

/* Lines of `moved_statics`. */
static const uint16_t statics_of_a_key[] = {48, 232, 236, 237, 378, 713, 717};
static const uint16_t statics_of_a_turn[] = {191, 192, 312, 331, 340, 397, 398, 403,
                                             404, 476, 489, 526, 531, 532, 595, 596};

static const uint16_t statics_of_names[] = {273, 380, 397, 420, 422, 426, 429, 430, 434, 438,
                                            442, 445, 446, 450, 454, 458, 462, 466, 489, 712};
enum { FIRST_STATIC_OF_SIGHT = 597, STATICS_OF_SIGHT = 88 };

static inline void fetch_line(const void *address) { __builtin_prefetch(address, 0, 2); }

static inline void fetch(const void *start, size_t size) {
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start & -NW_CACHE_LINE; at < end; at += NW_CACHE_LINE)
        fetch_line((const void *)at);
}

static inline void fetch_between(const void *start, const void *end) {
    fetch(start, (uintptr_t)end - (uintptr_t)start);
}

static inline void fetch_lines(const void *base, const uint16_t *lines, size_t count) {
    for (size_t i = 0; i < count; i++)
        fetch_line((const char *)base + lines[i] * NW_CACHE_LINE);
}

#define FETCH(member) fetch(&game->member, sizeof game->member)
#define FETCH_STATICS(lines) \
    fetch_lines(game->moved_statics, lines, NW_STATICS_IN_GAME ? NW_COUNT(lines) : 0)

/* ---- Every key ---- */

void nw_foresee_game(const nw_game *game) {
    /* Finding a page takes longer than fetching a line. With these first, the searches overlap. */
    const void *scattered[] = {game,
                               &game->u,
                               game->toplines,
                               game->rnglist,
                               &game->question,
                               &game->frame,
                               &game->glyph_buffer,
                               &game->level.all_monsters,
                               &game->blstats[0][13],
                               &game->Cmd,
                               &game->ending,
                               game->other_small_variables + 94 * NW_CACHE_LINE,
                               game->showsyms,
                               &game->Cmd.count};
    for (size_t i = 0; i < NW_COUNT(scattered); i++)
        fetch_line(scattered[i]);
    FETCH_STATICS(statics_of_a_key);
    fetch_between((const char *)game - 2048, game->other_small_variables + 11 * NW_CACHE_LINE);
    fetch_between(&game->u, &game->toplines[NW_CACHE_LINE]);
    fetch(game->dungeons, 8 * sizeof(nh_dungeon));
    fetch_between(&game->frame, &game->frame.glyphs);
    fetch(&game->glyph_buffer, offsetof(nw_glyph_buffer, glyphs));
}

/* Another thread may have taken the game and be writing what this reads, which only spoils a hint.
 */
__attribute__((no_sanitize("thread"))) void nw_foresee_pointers(const nw_game *game) {
    const nw_foresight *known = &game->host.foresight;
    for (size_t word = 0; !NW_STATICS_IN_GAME && word < NW_STATIC_WORDS; word++)
        NW_EACH_BIT (i, game->written_statics[word])
            fetch_line(game->statics + (64 * word + i) * NW_CACHE_LINE);
    fetch_line(game->ttyDisplay);
    fetch(game->wins[1], 3 * sizeof(nh_window));
    fetch(game->youmonst.kind, sizeof(nh_monster_kind));
    fetch_lines(game->heap_bytes, known->lines, known->of_a_key);
}

/* ---- The lists in the heap ---- */

static void note(nw_game *game, const void *thing, size_t size) {
    nw_foresight *known = &game->host.foresight;
    size_t offset = (uintptr_t)thing - (uintptr_t)game->heap_bytes;
    if (offset >= game->heap.used)
        return;
    for (size_t line = offset / NW_CACHE_LINE;
         line <= (offset + size - 1) / NW_CACHE_LINE && known->count < NW_COUNT(known->lines);
         line++)
        known->lines[known->count++] = line;
}

static void note_objects(nw_game *game, const nh_object *first, size_t size) {
    nw_foresight *known = &game->host.foresight;
    for (const nh_object *one = first; one && known->count < NW_COUNT(known->lines);
         one = one->next)
        note(game, one, size);
}

/* A list can be fetched only one link after another. So its lines are noted while they are near. */
static void note_lists(nw_game *game) {
    nw_foresight *known = &game->host.foresight;
    known->count = 0;
    note_objects(game, game->invent, offsetof(nh_object, letter));
    for (const nh_monster *one = game->level.all_monsters; one; one = one->next)
        note(game, one, offsetof(nh_monster, tail));
    known->of_a_key = known->count;
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
        note(game, trap, sizeof *trap);
    note_objects(game, game->level.all_objects, offsetof(nh_object, weight));
}

/* ---- The parts ---- */

/* The map is kept column by column. */
static void fetch_around(const nw_game *game, int x, int y) {
    for (int column = x - 1; column <= x + 1; column++) {
        fetch_line(game->level.cells[0] + column * NH_ROWS + y);
        fetch_line(game->level.objects[0] + column * NH_ROWS + y);
        fetch_line(game->level.monsters[0] + column * NH_ROWS + y);
    }
}

static void fetch_drawn(const nw_game *game, int x, int y) {
    int cell = nw_cell_at(x, y);
    fetch_line(game->glyph_buffer.glyphs + cell);
    fetch_line(game->frame.glyphs + cell);
    fetch_line(game->frame.drawn_as + cell);
    fetch_line(game->frame.chars + cell);
    fetch_line(game->frame.colors + cell);
    fetch_line(game->frame.specials + cell);
}

static void fetch_move(const nw_game *game) {
    const nw_foresight *known = &game->host.foresight;
    const nh_rng *core = game->rnglist;
    fetch_around(game, game->u.x, game->u.y);
    fetch_drawn(game, game->u.x, game->u.y);
    fetch(core->ready + core->left - 48, 56 * sizeof *core->ready);
    fetch_lines(game->heap_bytes, known->lines + known->of_a_key, known->count - known->of_a_key);
    FETCH_STATICS(statics_of_a_turn);
    FETCH(showsyms);
    fetch((const char *)game - 3072, 1024); /* the stack below what every key uses */
    const void *scattered[] = {(const char *)&game->urole + 3 * NW_CACHE_LINE,
                               game->spl_book,
                               &game->level.features,
                               &game->blstats[0][14],
                               &game->shared[NW_SHARED_LAST_FRAME + 1],
                               game->other_small_variables + 68 * NW_CACHE_LINE};
    for (size_t i = 0; i < NW_COUNT(scattered); i++)
        fetch_line(scattered[i]);
    if (core->left < 48) /* it will soon make new draws from all of its state */
        fetch(core, sizeof *core);
    for (const nh_object *item = game->invent; item; item = item->next)
        if (item->class == NH_ARMOR_CLASS)
            fetch(&game->objects[item->kind], sizeof *game->objects);
    fetch_line(game->other_large_variables + 15 * NW_CACHE_LINE);
    for (const nh_monster *one = game->level.all_monsters; one; one = one->next) {
        fetch(one->kind, sizeof *one->kind);
        fetch_line(&game->level.cells[one->at.x][one->at.y]);
        if (!(one->fleeing & NH_MONSTER_ASLEEP)) {
            fetch_around(game, one->at.x, one->at.y);
            fetch_line(&one->extra);
        }
    }
}

static void fetch_view(const nw_game *game) {
    const nw_vision_memo *memo = &game->vision_memo;
    fetch_line(&memo->index[game->u.y % NW_VIEW_ROWS][game->u.x % NW_VIEW_COLUMNS]);
    fetch(game->viz_array[0], NH_ROWS * NH_COLS);
    for (int x = game->u.x - 8; x <= game->u.x + 8; x++)
        fetch_line(game->level.cells[0] + x * NH_ROWS + game->u.y);
    fetch(game->lastseentyp[0] + (game->u.x - 6) * NH_ROWS, 13 * NH_ROWS);
}

static void fetch_map(const nw_game *game) {
    FETCH(glyph_buffer.glyphs);
    fetch_between(game->frame.glyphs, &game->frame.nle_descriptions);
    FETCH(level.cells);
    for (const nh_object *one = game->level.all_objects; one; one = one->next) {
        fetch(&game->objects[one->kind], sizeof *game->objects);
        fetch_line(&game->level.objects[one->at.x][one->at.y]);
    }
    for (int x = game->u.x - 8; x <= game->u.x + 8; x++) {
        fetch_line(game->level.objects[0] + x * NH_ROWS + game->u.y);
        fetch_line(game->level.monsters[0] + x * NH_ROWS + game->u.y);
    }
}

/* The engine's maps of what blocks light and what is in sight. */
static void fetch_sight(const nw_game *game) {
    if (NW_STATICS_IN_GAME)
        fetch(game->moved_statics + FIRST_STATIC_OF_SIGHT * NW_CACHE_LINE,
              STATICS_OF_SIGHT * NW_CACHE_LINE);
}

/* Naming the inventory. */
static void fetch_names(const nw_game *game) {
    size_t count = 0;
    FETCH_STATICS(statics_of_names);
    for (const nh_object *item = game->invent; item; item = item->next, count++) {
        fetch(item, sizeof *item);
        fetch(&game->objects[item->kind], sizeof *game->objects);
    }
    count = NW_MIN(count + 1, NW_INVENTORY_SIZE);
    fetch_between(&game->frame.inventory, game->frame.inventory.names + count);
    fetch_between(&game->frame.next_inventory, game->frame.next_inventory.names + count);
}

void nw_foresee_cells(const nw_game *game, const nh_coord *first, const nh_coord *end) {
    for (const nh_coord *at = first; at < end; at++) {
        int cell = nw_cell_at(at->x, at->y);
        fetch_line(&game->level.monsters[at->x][at->y]);
        fetch_line(&game->level.objects[at->x][at->y]);
        fetch_line(game->glyph_buffer.glyphs + cell);
        fetch_line(game->frame.glyphs + cell);
    }
}

void nw_fetch_part(nw_game *game, nw_game_part part) {
    game->host.foresight.cold_parts &= ~part;
    switch (part) {
    case NW_PART_MOVE: fetch_move(game); break;
    case NW_PART_VIEW: fetch_view(game); break;
    case NW_PART_MAP: fetch_map(game); break;
    case NW_PART_SIGHT: fetch_sight(game); break;
    case NW_PART_NAMES: fetch_names(game); break;
    case NW_PART_LISTS:
        if (game->host.foresight.turns++ % TURNS_BETWEEN_LISTS == 0)
            note_lists(game);
        break;
    }
}

static void move_hero(void) {
    nw_game *game = nw_current();
    nw_foresee(game, NW_PART_MOVE);
    NH(game, domove)();
}

static int move_monsters(void) {
    nw_game *game = nw_current();
    nw_foresee(game, NW_PART_MOVE);
    nw_foresee(game, NW_PART_LISTS);
    return NH(game, movemon)();
}

const nw_binding nw_foresight_bindings[] = {
    {NW_CALLS_OF "domove", move_hero},
    {NW_CALLS_OF "movemon", move_monsters},
    {0},
};
