#include "commands/masks.h"

#include "commands/keyboard.h"
#include "commands/question.h"
#include "commands/routes.h"
#include "commands/survey.h"

/* ---- The table, as Python reads it ---- */

#define NO_CHOICE NW_FROM_NOTHING
#define ITEMS(set) NW_FROM_INVENTORY
#define HERE(set) NW_FROM_UNDERFOOT
#define SPELLS(set) NW_FROM_SPELLS
#define OPTIONS(set) NW_FROM_OPTIONS
#define NO_WAY false
#define WAYS(set) true

static const nw_verb_facts facts[NW_VERB_COUNT + 1] = {
#define X(name, command, key, choices, ways, condition, manner, description) \
    {#name, description, choices, ways,                                      \
     NW_VERB_##name == NW_VERB_GO_TO || NW_VERB_##name == NW_VERB_POINT},
    NW_VERBS(X)
#undef X
};

_Static_assert(NW_VERB_COUNT <= 1 << (NW_CODE_STOP - NW_CODE_VERB), "a code can't hold every verb");

const nw_verb_facts *nw_verbs(void) { return facts; }

#undef NO_CHOICE
#undef ITEMS
#undef HERE
#undef SPELLS
#undef OPTIONS
#undef NO_WAY
#undef WAYS

/* ---- The table, as masks. An argument that a verb does not read counts as one with a value. ----
 */

#define NO_CHOICE 1
#define ITEMS(set) (set)
#define HERE(set) (set)
#define SPELLS(set) (set)
#define OPTIONS(set) (set)
#define NO_WAY 1
#define WAYS(set) (set)
#define REACH (*reach ?: (*reach = nw_know_reach(game)))

static inline bool is_answer(nw_verb verb) {
    return verb >= NW_VERB_CHOOSE && verb <= NW_VERB_CANCEL;
}

/* `*reach` is NULL until a verb needs it. */
__attribute__((always_inline)) static inline nw_leave leave_for(nw_game *game, nw_verb verb,
                                                                const nw_scene *s,
                                                                bool has_every_command,
                                                                const nw_reach **reach) {
    if (is_answer(verb) != (s->question != NW_QUESTION_NONE))
        return (nw_leave){0};
    switch (verb) {
#define X(name, command, key, rows, ways, condition, ...)                      \
    case NW_VERB_##name:                                                       \
        if ((condition) && (rows) != 0 && (ways) != 0 &&                       \
            (has_every_command || nw_can_give(game, command, key)))            \
            return (nw_leave){facts[verb].choices ? (rows) : 0,                \
                              facts[verb].reads_direction ? (ways) : 0, true}; \
        break;
        NW_VERBS(X)
#undef X
    default: break;
    }
    return (nw_leave){0};
}

static uint64_t moment_of(const nw_game *game) {
    return nw_hash(nw_hash(1, game->host.generation), game->host.keys_pressed) | 1;
}

static bool is_in_play(const nw_game *game) {
    return game->status == NW_GAME_PLAYING && (nw_is_readable(game) || !nw_awaits_command(game));
}

const nw_leave *nw_know_masks(nw_game *game) {
    static const nw_leave only_waiting[NW_VERB_COUNT] = {[NW_VERB_WAIT].is_allowed = true};
    if (!is_in_play(game))
        return only_waiting;
    nw_masks *masks = &nw_known_of(game)->masks;
    if (masks->key != moment_of(game)) {
        nw_scene scene;
        const nw_reach *reach = NULL;
        bool has_every_command = nw_has_extended_commands(game);
        nw_survey(game, &scene);
#define X(name, ...)               \
    masks->verbs[NW_VERB_##name] = \
        leave_for(game, NW_VERB_##name, &scene, has_every_command, &reach);
        NW_VERBS(X)
#undef X
        masks->key = moment_of(game);
    }
    return masks->verbs;
}

static nw_leave leave_now(nw_game *game, nw_verb verb) {
    if (!is_in_play(game) || nw_known_of(game)->masks.key == moment_of(game))
        return nw_know_masks(game)[verb];
    nw_scene scene;
    nw_survey(game, &scene);
    return leave_for(game, verb, &scene, false, &(const nw_reach *){NULL});
}

bool nw_allows(nw_game *game, nw_order order) {
    nw_leave leave = leave_now(game, order.verb);
    return leave.is_allowed && (!facts[order.verb].choices || leave.choices >> order.choice & 1) &&
           (!facts[order.verb].reads_direction || leave.directions >> order.direction & 1) &&
           (order.verb != NW_VERB_GO_TO || nw_know_reach(game)->cells[order.cell]);
}
