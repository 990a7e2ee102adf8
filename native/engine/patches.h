/* Rewriting the engine's code as it is loaded. Addresses are offsets from the library's start. */
#pragma once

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
