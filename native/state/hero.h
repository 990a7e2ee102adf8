/* Questions about the hero that the engine answers with macros, and so does not export. The answers
 * must agree with those of NetHack's youprop.h and display.h. */
#pragma once

#include "state/game.h"

static inline bool nh_has_intrinsic(const nw_game *game, int property) {
    return game->u.properties[property].intrinsic;
}

static inline bool nh_has(const nw_game *game, int property) {
    return game->u.properties[property].intrinsic || game->u.properties[property].extrinsic;
}

static inline bool nh_is_blocked(const nw_game *game, int property) {
    return game->u.properties[property].blocked;
}
static inline bool nh_is_polymorphed(const nw_game *game) {
    return game->u.form != game->u.own_form;
}
static inline bool nh_same_level(nh_level_id a, nh_level_id b) {
    return a.dnum == b.dnum && a.dlevel == b.dlevel;
}

static inline bool nh_is_hallucinating(const nw_game *game) {
    return nh_has_intrinsic(game, NH_HALLUCINATING) && !nh_has(game, NH_RESISTS_HALLUCINATION);
}

static inline bool nh_is_levitating(const nw_game *game) {
    return nh_has(game, NH_LEVITATING) && !nh_is_blocked(game, NH_LEVITATING);
}

static inline bool nh_is_blind(const nw_game *game) {
    const nh_object *eyewear = game->ublindf;
    if (eyewear && eyewear->artifact == NH_EYES_OF_THE_OVERWORLD)
        return false;
    return (eyewear && eyewear->kind != NH_LENSES) || game->u.born_blind ||
           nh_has_intrinsic(game, NH_BLINDED) || game->youmonst.kind->flags1 & NH_EYELESS;
}

static inline bool nh_is_next_to(const nw_game *game, int x, int y) {
    return (unsigned)(x - game->u.x + 1) <= 2 && (unsigned)(y - game->u.y + 1) <= 2;
}

static inline bool nh_is_hero_at(const nw_game *game, int x, int y) {
    return game->u.x == x && game->u.y == y;
}

/* Whether the hero sees no more than what is beside them. */
static inline bool nh_is_cut_off(const nw_game *game) {
    return game->u.situation & (NH_SWALLOWED | NH_UNDERWATER);
}

static inline bool nh_is_object_glyph(int glyph) {
    return glyph >= NH_GLYPH_STATUE || (glyph >= NH_GLYPH_OBJECT && glyph < NH_GLYPH_TERRAIN) ||
           (glyph >= NH_GLYPH_BODY && glyph < NH_GLYPH_RIDDEN);
}

static inline int nh_depth(const nw_game *game, nh_level_id level) {
    return (int8_t)(game->dungeons[level.dnum].first_depth + level.dlevel - 1);
}
