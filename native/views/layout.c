/* The keys, the items' letters and the symbols, as the options have left them. */
#include "views/layout.h"

#include <ctype.h>

#include "env/env.h"

#include "nlewrap_views.h"

enum { ESCAPE = 033, META = 0x80, CONTROL_BITS = 0x1f };

_Static_assert(sizeof(((nw_symbols *)0)->shown) == NH_SYMBOLS, "callers must have room for them");

/* Each meaning hides those that were written before it, as it does in the engine. */
static void read_keys(const nw_game *game, nw_keys *keys) {
    static const char steps[] = "hykulnjb", prefixes[] = "GGgFFmMi";
    static const bool needs_number_pad[] = {0, 1, 0, 0, 1, 0, 0, 1};
    const nh_key_bindings *bound = &game->Cmd;
    *keys = (nw_keys){.escape_is_meta = game->iflags.escape_is_meta};
    uint8_t *usual = keys->usual;
    for (size_t key = 0; key < NW_COUNT(bound->commands); key++) {
        uint8_t own = bound->commands[key] ? *bound->commands[key] : 0;
        usual[key] = own == 'N' ? 'C' : own; /* #name is #call, and its own key is a run */
    }
    usual[' '] = 0; /* unless it rests, it is refused */
    for (size_t i = 0; i < NW_COUNT(bound->steps); i++) {
        uint8_t step = bound->steps[i];
        if (!bound->number_pad)
            usual[step & CONTROL_BITS] = steps[i] & CONTROL_BITS;
        usual[bound->number_pad ? step | META : toupper(step)] = toupper(steps[i]);
        usual[step] = steps[i];
    }
    for (size_t i = NW_COUNT(bound->prefixes); i--;)
        if (bound->number_pad || !needs_number_pad[i])
            usual[bound->prefixes[i]] = prefixes[i];
    if (bound->as_in_dos) {
        usual['5'] = 'g';
        usual['5' | META] = 'G';
    }
    usual['A' & CONTROL_BITS] = usual[0] = 0; /* the first repeats the last command */
    usual[ESCAPE] = ESCAPE;
    if (bound->number_pad)
        usual[keys->count = bound->count] = 0;
    else
        memset(&usual['0'], 0, 10);
}

nw_status nw_env_keys(nw_env *env, nw_keys *keys) {
    nw_status status = nw_env_check_game(env);
    if (status != NW_OK)
        return status;
    if (env->game->status == NW_GAME_FAULTED) /* that may have left anything in the pointers */
        *keys = (nw_keys){0};
    else
        read_keys(env->game, keys);
    return NW_OK;
}

/* Without the option fixinv, the engine deals the letters afresh before it lists or asks for items,
 * and does not tell the frame. */
void nw_item_letters(const nw_game *game, uint8_t letters[NW_INVENTORY_SIZE]) {
    memcpy(letters, game->frame.inventory.letters, NW_INVENTORY_SIZE);
    if (game->flags.items_keep_letters)
        return;
    for (int row = 0, dealt = 0; row < NW_INVENTORY_SIZE && letters[row]; row++)
        if (letters[row] != '$') {
            letters[row] = dealt < 26 ? 'a' + dealt : dealt < 52 ? 'A' + dealt - 26 : '#';
            dealt++;
        }
}

nw_status nw_env_item_letters(nw_env *env, uint8_t *letters) {
    nw_status status = nw_env_check_game(env);
    if (status != NW_OK)
        return status;
    nw_item_letters(env->game, letters);
    return NW_OK;
}

nw_status nw_env_symbols(nw_env *env, nw_symbols *symbols) {
    nw_status status = nw_env_check_game(env);
    if (status != NW_OK)
        return status;
    const nw_game *game = env->game;
    memcpy(symbols->shown, game->showsyms, sizeof symbols->shown);
    symbols->character_set = game->symset[game->currentgraphics != 0].handling;
    return NW_OK;
}
