/* The plurals that a game has made lately.
 *
 * The engine tries a hundred endings for each, and makes those of the inventory at every update. A
 * plural depends on the singular alone. */
#include "fastpaths/bindings.h"

static char *make_plural(const char *singular) {
    nw_game *game = nw_current();
    size_t length = singular ? strnlen(singular, NW_PLURAL_SIZE) : 0;
    /* The engine complains of a blank one. */
    if (!(game->fast_paths & NW_FAST_NAMES) || !length || length == NW_PLURAL_SIZE ||
        *singular == ' ')
        return NH(game, makeplural)(singular);
    nw_plural made = {0};
    memcpy(made.singular, singular, length);
    nw_plural *known =
        game->plurals + nw_hash_words(0, made.singular, NW_PLURAL_SIZE) % NW_PLURAL_COUNT;
    /* The answer must be in the next of the engine's name buffers, which it hands out in a ring.
     * Asking for a phrase that it leaves as it is takes one at little cost. */
    if (!memcmp(known->singular, made.singular, NW_PLURAL_SIZE)) {
        nw_note_path(game, NW_FAST_NAMES);
        return strcpy(NH(game, makeplural)("pair of "), known->plural);
    }
    char *plural = NH(game, makeplural)(singular);
    if (strlen(plural) < NW_PLURAL_SIZE && !game->host.looking) { /* a look leaves no trace */
        strcpy(made.plural, plural);
        *known = made;
    }
    return plural;
}

const nw_binding nw_plural_bindings[] = {{"makeplural", make_plural}, {0}};
