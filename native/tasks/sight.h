/* What rules can ask about the map, the messages and the inventory.
 *
 * `kind` is a kind of cell, as nlewrap_rules.h lays it out. Outside play the agent gets an empty
 * map and top line, in which nothing is found. */
#pragma once

#include "state/game.h"

enum { NW_MAP_WORDS = (NW_MAP_CELLS + 63) / 64 };

/* The cells of one kind, kept from frame to frame so that only those redrawn need a look. */
typedef struct {
    int64_t count;
    uint64_t cells[NW_MAP_WORDS];
} nw_tally;

/* Brings a tally up to date, and returns its count. It must be called for every frame, before that
 * frame's changes are forgotten. */
int nw_sight_tally(const nw_game *game, const char *kind, bool is_first, nw_tally *tally);
/* How many cells are in both. */
int nw_sight_overlap(const nw_tally *a, const nw_tally *b);

/* Whether that cell is of the kind. Coordinates are those of the observations, and any that are not
 * a cell's give false. */
bool nw_sight_shows(const nw_game *game, const char *kind, double x, double y);
bool nw_sight_adjacent(const nw_game *game, const char *kind);
/* Whether the hero's cell would be, without the hero. `kind` must be by glyph. */
bool nw_sight_underfoot(const nw_game *game, const char *kind, bool feels_next_level);

bool nw_sight_message(const nw_game *game, const char *text);
bool nw_sight_top_line(const nw_game *game, const char *text);
int nw_sight_carrying(const nw_game *game, const char *text);
/* The letter of the first item with the text in its name, or 0. */
int nw_sight_letter_of(const nw_game *game, const char *text);
/* The key that moves toward the first closed door around the hero, in reading order, or 0. */
int nw_sight_way_to_closed_door(const nw_game *game);
