/* Rewriting the engine's code as it is loaded. Addresses are offsets from the library's start. */
#pragma once

#include <stdlib.h>

#include "state/game.h"

/* The code that patches jump to lies just below the library. */
enum { NW_DETOURS_SIZE = 192 << 10 };

typedef struct {
    char *image; /* with NW_DETOURS_SIZE bytes before it */
    intptr_t start, end;
    /* Where a call of `address` should go instead, or 0 to leave it. */
    intptr_t (*new_callee)(intptr_t address);

    /* The rest is used only with NW_STATICS_IN_GAME. */

    /* The offset in the game of the static at `address`, or -1 if none is there. */
    int32_t (*static_in_game)(intptr_t address);
    /* Where the pointer at `address` is now kept, or 0 if it has not moved. */
    intptr_t (*moved_pointer)(intptr_t address);
    intptr_t game_word;  /* holds the game's address */
    intptr_t spare_word; /* is free for a detour to save a register in */
} nw_patches;

void nw_patch_code(const nw_patches *patches);

/* These two rewrite a writable copy of the patched library, and need NW_STATICS_IN_GAME. */

/* Makes it reach this game's statics with no detour. It can then run no other game. */
void nw_bypass_detours(char *code, const nw_game *game);
void nw_restore_detours(char *code);
/* Whether the game is near enough for that. */
static inline bool nw_can_bypass_detours(const char *code, const nw_game *game) {
    return labs((intptr_t)game - (intptr_t)code) < INT32_MAX - NW_REGION_SIZE;
}
