/* Where what the player knows is kept, between one reading of it and the next. */
#pragma once

#include "state/columns.h"
#include "state/commands.h"

/* What the player remembers doing, and the engine does not record. It is part of the game. */
typedef struct {
    nh_level_id where; /* the hero stood last */
    nh_coord at;
    int32_t prayers, last_prayer;
    uint32_t discoveries; /* grows whenever a kind of object may be learned or forgotten */
} nw_deeds;

/* The ways in which the hero may move. It is compared whole. */
typedef struct {
    bool walks_diagonally;
    bool squeezes;           /* diagonally, between two walls */
    bool doorways_are_doors; /* for diagonal steps, as on the Rogue level */
    bool passes_closed_doors, passes_boulders, passes_traps;
    bool floats; /* over water and lava */
} nw_walking;

/* How many rows of each table, in the arrays that got the last frame, may be other than zeros. */
typedef struct {
    uint8_t monsters, objects, underfoot, spells;
} nw_rows_in_use;

/* A cache, which can always be worked out from the game, and so is no part of a snapshot. It starts
 * as zeros, in pages that are not resident until it is first wanted. */
typedef struct {
    uint64_t context;       /* a hash of what all cells depend on, or 0 if none is current */
    uint64_t revision;      /* grows when the terrain or a boulder changes */
    uint64_t changed_items; /* rows of `inventory` that the arrays have yet to be told */
    uint8_t item_count;
    nw_rows_in_use shown;
    nw_cells outdated, redrawn; /* the engine has looked at them, or drawn them */
    nw_cells changed;           /* of `terrain`, which the arrays have yet to be told */
    nw_cells watched;           /* their terrain can change without the engine's looking at them */
    nw_cells monsters, objects, boulders;
    uint64_t item_keys[NW_INVENTORY_SIZE]; /* a hash of what each row depends on, or 0 */
    uint8_t terrain[NW_MAP_CELLS];
    nw_item inventory[NW_INVENTORY_SIZE];

    uint64_t discoveries_key; /* a hash of what they were read from */
    uint8_t discoveries[NH_OBJECT_KINDS];

    /* The distances, and what they were worked out from. */
    uint64_t measured_revision;
    int measured_from;
    nw_walking measured_walking;
    int16_t distances[NW_MAP_CELLS];

    nw_masks masks;
} nw_known;
