/* The names of what the hero stands on, which the map hides. They are what NetHack's `:` would
 * tell.
 */
#include "engine/library.h"
#include "env/env.h"
#include "knowledge/asking.h"
#include "knowledge/floor.h"
#include "observe/level_on_show.h"
#include "state/hero.h"

#include "nlewrap_views.h"

enum { LONGEST_LINE = NH_LINE_SIZE + 16 };
_Static_assert((NW_MAX_UNDERFOOT + 4) * LONGEST_LINE < NW_UNDERFOOT_SIZE,
               "callers must have room for the text");

typedef struct {
    char *end, *end_of_ground;
    const nh_object *objects[NW_MAX_UNDERFOOT + 1];
    int count;
} writer;

static void put_line(writer *out, const char *before, const char *text, const char *after) {
    out->end = mempcpy(stpcpy(out->end, before), text, strnlen(text, NH_LINE_SIZE));
    out->end = stpcpy(stpcpy(out->end, after), "\n");
}

static void put_feature(nw_game *game, void *out) {
    char room[NH_LINE_SIZE];
    const char *feature = NH(game, dfeature_at)(game->u.x, game->u.y, room);
    if (feature)
        put_line(out, "", feature, "");
}

static void put_objects(nw_game *game, void *untyped) {
    writer *out = untyped;
    for (int i = 0; i < NW_MIN(out->count, NW_MAX_UNDERFOOT); i++) {
        nh_object copy = *out->objects[i]; /* naming it marks it as seen */
        put_line(out, "",
                 copy.worn & NH_CHAINED ? NH(game, doname)(&copy)
                                        : NH(game, doname_with_price)(&copy),
                 "");
    }
    if (out->count > NW_MAX_UNDERFOOT)
        put_line(out, "", "more objects", "");
}

static void put_ground(nw_game *game, writer *out) {
    nw_terrain terrain = nw_know_map(game)->terrain[nw_heros_cell(game)];
    /* An altar's name is put together in the engine's statics. */
    bool is_altar = game->level.cells[game->u.x][game->u.y].type == NH_ALTAR;
    (is_altar ? nw_ask_and_undo : nw_ask)(game, put_feature, out);
    int symbol = NH_GLYPH_FIRST_TRAP - NH_GLYPH_TERRAIN + terrain - NW_TERRAIN_ARROW_TRAP;
    if (terrain >= NW_TERRAIN_TRAP)
        put_line(out, "", terrain == NW_TERRAIN_TRAP ? "trap" : nw_pristine.defsyms[symbol].meaning,
                 "");
    const nh_engraving *engraving = nw_engraving_underfoot(game);
    if (engraving)
        put_line(out, "the writing \"", engraving->text, "\"");
}

static void put_underfoot(nw_game *game, void *untyped) {
    writer *out = untyped;
    if (!nw_is_readable(game))
        return;
    if (!(game->u.situation & NH_SWALLOWED) && !(nh_is_blind(game) && nh_is_levitating(game)))
        put_ground(game, out);
    out->end_of_ground = out->end;
    if ((out->count = nw_find_underfoot(game, out->objects, NW_COUNT(out->objects))))
        nw_ask_and_undo(game, put_objects, out);
}

nw_status nw_env_underfoot(nw_env *env, char *text, size_t *ends) {
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    writer out = {.end = text, .end_of_ground = text};
    status = nw_view_level_on_show(env->game, put_underfoot, &out) ? NW_OK : NW_NO_MEMORY;
    ends[0] = out.end_of_ground - text;
    ends[1] = out.end - text;
    nw_env_close(env);
    return status;
}
