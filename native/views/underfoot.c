/* What the hero stands on, which the map hides. It tells what NetHack's `:` would, and no more. */
#include "engine/lane.h"
#include "engine/run.h"
#include "env/env.h"
#include "observe/level_on_show.h"
#include "observe/look.h"
#include "state/hero.h"

#include "nlewrap_views.h"

enum { LONGEST_LINE = NH_LINE_SIZE + 16 };
_Static_assert((NW_MAX_UNDERFOOT + 4) * LONGEST_LINE < NW_UNDERFOOT_SIZE,
               "callers must have room for the text");

typedef struct {
    char *end;
    nw_undo undo;
} writer;

static void put_line(writer *out, const char *before, const char *text, const char *after) {
    out->end = mempcpy(stpcpy(out->end, before), text, strnlen(text, NH_LINE_SIZE));
    out->end = stpcpy(stpcpy(out->end, after), "\n");
}

static void put_trap(const nw_game *game, writer *out) {
    for (const nh_trap *trap = game->ftrap; trap; trap = trap->next)
        if (nh_is_hero_at(game, trap->at.x, trap->at.y) && trap->kind & NH_TRAP_SEEN) {
            int glyph = NH_GLYPH_FIRST_TRAP + (trap->kind & NH_TRAP_KIND_BITS) - 1;
            put_line(out, "", nw_pristine.defsyms[glyph - NH_GLYPH_TERRAIN].meaning, "");
        }
}

static void put_engraving(nw_game *game, writer *out) {
    const nh_engraving *engraving = NH(game, engr_at)(game->u.x, game->u.y);
    if (!engraving || !*engraving->text)
        return;
    int kind = engraving->kind;
    if (!nh_is_blind(game) || kind == NH_ENGRAVED || kind == NH_BURNED || kind == NH_HEADSTONE)
        put_line(out, "the writing \"", engraving->text, "\"");
}

static void put_objects(nw_game *game, nh_object *object, writer *out) {
    nw_look_begin(game, nw_cell_at(game->u.x, game->u.y), &out->undo);
    for (int count = 0; object && count < NW_MAX_UNDERFOOT; count++, object = object->next_here)
        put_line(out, "", NH(game, doname_with_price)(object), "");
    if (object)
        put_line(out, "", "more objects", "");
    nw_look_undo(game, &out->undo);
}

static void look_down(nw_game *game, void *untyped) {
    writer *out = untyped;
    int x = game->u.x, y = game->u.y, type = game->level.cells[x][y].type;
    char room[NH_LINE_SIZE];
    if (type == NH_ALTAR) /* its name is put together in the engine's statics */
        nw_look_begin(game, nw_cell_at(x, y), &out->undo);
    const char *feature = NH(game, dfeature_at)(x, y, room);
    if (feature)
        put_line(out, "", feature, "");
    if (type == NH_ALTAR)
        nw_look_undo(game, &out->undo);
    put_trap(game, out);
    put_engraving(game, out);
    bool are_sunk = type >= NH_POOL && type <= NH_LAVA && !(game->u.situation & NH_UNDERWATER) &&
                    !(feature && !strcmp(feature, "ice")); /* as a raised drawbridge can leave */
    if (game->level.objects[x][y] && !are_sunk)
        put_objects(game, game->level.objects[x][y], out);
}

static void put_underfoot(nw_game *game, void *untyped) {
    writer *out = untyped;
    nw_game_status before = game->status;
    if (game->u.x <= 0 || game->u.situation & NH_SWALLOWED ||
        (nh_is_blind(game) && nh_is_levitating(game)))
        return;
    nw_call(game, look_down, out);
    if (game->status != before) { /* a fault in a look ends the text, and not the game */
        if (out->undo.in_progress)
            nw_look_undo(game, &out->undo);
        game->status = before;
        memset(game->fault, 0, sizeof game->fault);
    }
}

nw_status nw_env_underfoot(nw_env *env, char *text, size_t *size) {
    nw_status status = nw_env_open_game(env);
    if (status != NW_OK)
        return status;
    nw_game *game = env->game;
    writer out;
    out.end = text;
    out.undo.saved = out.undo.in_progress = false;
    if (game->status != NW_GAME_FAULTED && game->frame.in_play)
        status = nw_view_level_on_show(game, put_underfoot, &out) ? NW_OK : NW_NO_MEMORY;
    *size = out.end - text;
    nw_env_close(env);
    return status;
}
