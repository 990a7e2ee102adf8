/* The map in words: what is on it, nearest first, and what lies in each direction. */
#include <stdio.h>
#include <stdlib.h>

#include "env/env.h"
#include "observe/descriptions.h"
#include "observe/level_on_show.h"

#include "nlewrap_views.h"

typedef struct {
    const nw_game *game;
    int x, y; /* the hero's column and row in the frame */
    char *end;
} writer;

static void put(writer *out, const char *text) { out->end = stpcpy(out->end, text); }

static void put_count(writer *out, int count, const char *unit) {
    if (count >= 10)
        *out->end++ = '0' + count / 10;
    *out->end++ = '0' + count % 10;
    *out->end++ = ' ';
    put(out, unit);
}

/* The name of terrain that comes by the dozen, or NULL for a thing worth a line of its own. */
static const char *plain_name(int glyph) {
    if (glyph < NH_GLYPH_TERRAIN || glyph >= NH_GLYPH_WARNING)
        return NULL;
    switch (glyph) {
    case NH_GLYPH_STONE: return "rock or unexplored";
    case NH_GLYPH_STONE + 1 ... NH_GLYPH_DOORWAY - 1: return "wall";
    case NH_GLYPH_FLOOR ... NH_GLYPH_CORRIDOR - 1: return "floor";
    case NH_GLYPH_CORRIDOR ... NH_GLYPH_STAIRS - 1: return "corridor";
    case NH_GLYPH_DOORWAY ... NH_GLYPH_IRON_BARS - 1:
    case NH_GLYPH_STAIRS ... NH_GLYPH_POOL - 1:
    case NH_GLYPH_DRAWBRIDGE ... NH_GLYPH_AIR - 1:
    case NH_GLYPH_FIRST_TRAP ... NH_GLYPH_LAST_TRAP: return NULL;
    }
    if (glyph >= NH_GLYPH_SWALLOW)
        return "the inside of a monster";
    const char *meaning = glyph < NH_GLYPH_TERRAIN + NH_MAP_SYMBOLS
                              ? nw_pristine.defsyms[glyph - NH_GLYPH_TERRAIN].meaning
                              : "";
    return *meaning ? meaning : "blast";
}

static void put_cell(writer *out, int cell) {
    const char *plain = plain_name(out->game->frame.glyphs[cell]),
               *text = plain ?: nw_description_of(out->game, cell);
    if (*text)
        out->end = mempcpy(out->end, text, strnlen(text, NW_TEXT_SIZE));
    else
        put(out, "something");
}

static bool is_live_monster(int glyph) {
    return (glyph < NH_GLYPH_BODY && glyph != NH_GLYPH_INVISIBLE) ||
           (glyph >= NH_GLYPH_RIDDEN && glyph < NH_GLYPH_OBJECT) ||
           (glyph >= NH_GLYPH_WARNING && glyph < NH_GLYPH_STATUE);
}

static void put_sight(writer *out, int cell) {
    int x = cell % NW_MAP_WIDTH, y = cell / NW_MAP_WIDTH, east = x - out->x, south = y - out->y;
    put_cell(out, cell);
    put(out, ": ");
    if (south)
        put_count(out, abs(south), south > 0 ? "south" : "north");
    if (south && east)
        put(out, ", ");
    if (east)
        put_count(out, abs(east), east > 0 ? "east" : "west");
    bool remembered = !is_live_monster(out->game->frame.glyphs[cell]) &&
                      !(out->game->viz_array[y][x + 1] & NH_IN_SIGHT);
    put(out, remembered ? " (remembered)\n" : "\n");
}

static int compare(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

static void put_sights(writer *out) {
    const nw_frame *frame = &out->game->frame;
    int sights[NW_MAP_CELLS], count = 0; /* the distance in moves, then the cell */
    NW_EACH_CELL (cell, &frame->drawn) {
        if (plain_name(frame->glyphs[cell]))
            continue;
        int distance = NW_MAX(abs(cell % NW_MAP_WIDTH - out->x), abs(cell / NW_MAP_WIDTH - out->y));
        if (distance)
            sights[count++] = distance * NW_MAP_CELLS + cell;
    }
    qsort(sights, count, sizeof *sights, compare);
    for (int i = 0; i < NW_MIN(count, NW_MAX_SIGHTS); i++)
        put_sight(out, sights[i] % NW_MAP_CELLS);
    if (count > NW_MAX_SIGHTS)
        out->end += sprintf(out->end, "and %d more\n", count - NW_MAX_SIGHTS);
}

static bool is_on_map(int x, int y) { return x >= 0 && x < NW_MAP_WIDTH && y >= 0 && y < NH_ROWS; }
static bool is_open(int glyph) { return glyph >= NH_GLYPH_FLOOR && glyph < NH_GLYPH_STAIRS; }

static void put_path(writer *out, const char *name, int east, int south) {
    const int16_t *glyphs = out->game->frame.glyphs;
    int x = out->x + east, y = out->y + south, first = y * NW_MAP_WIDTH + x, steps = 0;
    for (; is_on_map(x, y) && is_open(glyphs[y * NW_MAP_WIDTH + x]); x += east, y += south)
        steps++;
    put(out, name);
    put(out, ": ");
    if (steps) {
        put_count(out, steps, plain_name(glyphs[first]));
        put(out, ", then ");
    }
    if (is_on_map(x, y))
        put_cell(out, y * NW_MAP_WIDTH + x);
    else
        put(out, "the edge of the map");
    put(out, "\n");
}

static void put_paths(writer *out) {
    static const struct {
        const char *name;
        int east, south;
    } paths[] = {
        {"north", 0, -1}, {"northeast", 1, -1}, {"east", 1, 0},  {"southeast", 1, 1},
        {"south", 0, 1},  {"southwest", -1, 1}, {"west", -1, 0}, {"northwest", -1, -1},
    };
    for (size_t i = 0; i < NW_COUNT(paths); i++)
        put_path(out, paths[i].name, paths[i].east, paths[i].south);
}

enum { LONGEST_LINE = NW_TEXT_SIZE + 48 };
_Static_assert((NW_MAX_SIGHTS + 1 + 8) * LONGEST_LINE < NW_SURROUNDINGS_SIZE,
               "callers must have room for the text");

static void put_surroundings(nw_game *game, void *untyped) {
    writer *out = untyped;
    out->x = game->u.x - 1;
    out->y = game->u.y;
    nw_lane_admit(game); /* what is in sight is among the statics */
    put_sights(out);
    *out->end++ = '\0';
    put_paths(out);
}

nw_status nw_env_surroundings(nw_env *env, char *text, size_t *size) {
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    nw_game *game = env->game;
    writer out = {.game = game, .end = text};
    if (game->status != NW_GAME_FAULTED && game->frame.in_play) {
        nw_env_update_descriptions(env);
        status = nw_view_level_on_show(game, put_surroundings, &out) ? NW_OK : NW_NO_MEMORY;
    }
    *size = out.end - text;
    nw_env_close(env);
    return status;
}

nw_status nw_env_position(nw_env *env, int32_t position[2]) {
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    const nw_game *shown = nw_state_on_show(env->game);
    position[0] = shown->u.x - 1;
    position[1] = shown->u.y;
    nw_env_close(env);
    return NW_OK;
}
