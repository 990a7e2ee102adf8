#include "commands/walk.h"

#include <stdlib.h>

#include "commands/dialogue.h"
#include "commands/lookout.h"
#include "commands/obstacles.h"
#include "commands/routes.h"
#include "commands/scene.h"
#include "knowledge/floor.h"

/* How often a step is tried, or waited for, before the way counts as blocked. */
enum { MOST_TRIES = 10 };

typedef struct {
    nw_keyboard *keyboard;
    nw_game *game;
    const nw_referee *referee;
    const nw_known *known;
    nw_lookout looks[2], *now;
    nw_cells drawn; /* see look */
    int tries;      /* in a row, that came to nothing */
    bool has_moved; /* at the latest */
} walker;

/* Knowledge is brought up to date from the cells drawn since the last frame. They are set aside
 * here until the move ends, or each key would go over all of them again. */
static void look(walker *self) {
    nw_cells *drawn = &self->game->host.changes.map;
    self->now = &self->looks[self->now == self->looks];
    nw_look_around(self->game, self->now);
    nw_cells_add_all(&self->drawn, drawn);
    nw_cells_clear(drawn);
}

static nw_stop finish(walker *self, nw_stop stop) {
    nw_cells_add_all(&self->game->host.changes.map, &self->drawn);
    return stop;
}

static void begin(walker *self, nw_keyboard *keyboard, const nw_referee *referee) {
    self->keyboard = keyboard;
    self->game = keyboard->game;
    self->referee = referee;
    self->known = nw_known_of(self->game);
    self->now = NULL;
    self->drawn = (nw_cells){0};
    self->tries = 0;
    look(self);
}

/* Reads on after a key, and says what has come of it. */
static nw_stop settle(walker *self, nw_answers answers) {
    nw_converse(self->keyboard, answers);
    nw_stop stop = nw_stop_for(self->game);
    if (stop)
        return stop;
    if (self->referee->ends) {
        finish(self, stop); /* rules follow the cells drawn too */
        if (self->referee->ends(self->referee->argument))
            return NW_STOP_ENDED;
    }
    const nw_lookout *before = self->now;
    look(self);
    return nw_cause_to_stop(before, self->now);
}

static nw_stop search(walker *self) {
    nw_give(self->keyboard, "search", 's');
    return settle(self, (nw_answers){0});
}

/* ---- One step ---- */

/* The monster that keeps the hero out of a cell, or NULL. A pet changes places with a hero who
 * knows it, and a mark may be stale. */
static const nw_monster *occupant_of(const walker *self, int cell) {
    const nw_monster *monster = nw_monster_in(self->now, cell);
    bool swaps = self->game->flags.spares_pets &&
                 !nw_shows(self->game, NW_GIDDY | 1 << NH_SHOWS_HALLUCINATING);
    return monster && !monster->remembered && !(monster->tame && swaps) ? monster : NULL;
}

/* Steps that way, or opens the door there, or waits for a peaceful monster to move. */
static nw_stop try_way(walker *self, int way) {
    nw_game *game = self->game;
    int from = nw_heros_cell(game), to = nw_neighbour(from, way);
    const nw_monster *monster = nw_monster_in(self->now, to);
    uint8_t key = nw_direction_key(game, way);
    bool is_door = to >= 0 && self->known->terrain[to] == NW_TERRAIN_CLOSED_DOOR;
    nw_stop stop;
    if (occupant_of(self, to)) {
        stop = search(self);
    } else if (is_door && !game->u.turns_trapped && nw_can_give(game, "open", 'o')) {
        nw_give(self->keyboard, "open", 'o');
        stop = settle(self, (nw_answers){.direction_key = key});
    } else {
        if (monster && monster->remembered)
            nw_press(self->keyboard, game->Cmd.without_fighting);
        nw_press(self->keyboard, key);
        stop = settle(self, (nw_answers){0});
    }
    if (stop)
        return stop;
    int here = nw_heros_cell(game);
    bool has_opened = is_door && self->known->terrain[to] != NW_TERRAIN_CLOSED_DOOR;
    self->has_moved = here != from;
    self->tries = self->has_moved || has_opened ? 0 : self->tries + 1;
    return here != from && here != to            ? NW_STOP_DISPLACED
           : is_door && nw_is_obstacle(game, to) ? NW_STOP_LOCKED
           : self->tries == MOST_TRIES           ? NW_STOP_BLOCKED
                                                 : NW_STOP_DONE;
}

/* Whether a step that way meets no monster, trap or boulder. */
static bool is_clear(const walker *self, int way) {
    int here = nw_heros_cell(self->game), cell = nw_neighbour(here, way);
    return nw_can_step(self->known, nw_walking_now(self->game), here, way) &&
           self->known->terrain[cell] < NW_TERRAIN_TRAP && !occupant_of(self, cell) &&
           !nw_cells_have(&self->known->boulders, cell);
}

static bool is_on_object(walker *self) {
    const nh_object *top;
    return nw_find_underfoot(self->game, &top, 1);
}

static bool is_at_limit(const walker *self) { return self->keyboard->count >= NW_MAX_MOVE_KEYS; }

/* ---- The moves ---- */

static nw_stop follow(walker *self, int goal) {
    nw_game *game = self->game;
    nw_route route;
    for (int taken = route.length = 0;;) {
        bool holds = taken < route.length && !self->tries &&
                     nw_is_goal(game, self->known, goal, route.end) &&
                     is_clear(self, route.ways[taken]);
        if (!holds && (taken = 0, !nw_find_route(game, goal, &route)))
            return goal == NW_TO_UNEXPLORED && !self->tries ? NW_STOP_DONE : NW_STOP_BLOCKED;
        if (!route.length)
            return NW_STOP_DONE;
        if (is_at_limit(self))
            return NW_STOP_LIMIT;
        nw_stop stop = try_way(self, route.ways[taken]);
        if (stop)
            return stop;
        if (!self->has_moved) {
            if (goal >= 0 && nw_is_obstacle(game, goal) && route.length - taken == 1)
                return NW_STOP_BLOCKED;
            continue;
        }
        taken++;
        if (goal != NW_TO_UNEXPLORED && nw_is_goal(game, self->known, goal, nw_heros_cell(game)))
            return NW_STOP_DONE;
        if (is_on_object(self))
            return NW_STOP_OBJECT;
    }
}

nw_stop nw_walk_to(nw_keyboard *keyboard, const nw_referee *referee, int goal) {
    walker self;
    begin(&self, keyboard, referee);
    return finish(&self, follow(&self, goal));
}

static bool is_plain(int terrain) {
    return terrain == NW_TERRAIN_FLOOR || terrain == NW_TERRAIN_CORRIDOR ||
           terrain == NW_TERRAIN_ICE || terrain == NW_TERRAIN_AIR || terrain == NW_TERRAIN_CLOUD;
}

/* The only way on along a corridor that was entered from `last`, or -1. */
static int bend(const walker *self, nw_walking walking, int last) {
    int here = nw_heros_cell(self->game), found = -1;
    for (int way = 0; way < NW_WAYS && (way != NW_STRAIGHT_WAYS || found < 0); way++) {
        int cell = nw_neighbour(here, way);
        if (!nw_can_step(self->known, walking, here, way) ||
            abs(nw_cell_x(cell) - nw_cell_x(last)) + abs(nw_cell_y(cell) - nw_cell_y(last)) < 2)
            continue;
        if (found >= 0)
            return -1;
        found = way;
    }
    return found;
}

/* Where a run goes after a step that way from `last`, or -1. */
static int next_way(const walker *self, int way, int last) {
    nw_walking walking = nw_walking_now(self->game);
    int here = nw_heros_cell(self->game), ground = self->known->terrain[here];
    if (ground == NW_TERRAIN_CORRIDOR)
        way = bend(self, walking, last);
    bool goes_on = way >= 0 && is_plain(ground) && is_clear(self, way) &&
                   self->known->terrain[nw_neighbour(here, way)] != NW_TERRAIN_CLOSED_DOOR;
    return goes_on ? way : -1;
}

static nw_stop run(walker *self, int way) {
    while (way >= 0 && !is_at_limit(self)) {
        int last = nw_heros_cell(self->game), to = nw_neighbour(last, way);
        const nw_monster *occupant = occupant_of(self, to);
        nw_stop stop = try_way(self, way);
        if (stop)
            return stop;
        if (self->has_moved && is_on_object(self))
            return NW_STOP_OBJECT;
        if (self->has_moved)
            way = next_way(self, way, last);
        else if (occupant || nw_is_obstacle(self->game, to) ||
                 !nw_can_step(self->known, nw_walking_now(self->game), last, way))
            return NW_STOP_BLOCKED;
    }
    return way < 0 ? NW_STOP_DONE : NW_STOP_LIMIT;
}

nw_stop nw_run(nw_keyboard *keyboard, const nw_referee *referee, nw_direction way) {
    walker self;
    begin(&self, keyboard, referee);
    return finish(&self, run(&self, way));
}

nw_stop nw_rest(nw_keyboard *keyboard, const nw_referee *referee) {
    walker self;
    begin(&self, keyboard, referee);
    uint64_t revision = self.known->revision;
    nw_stop stop = NW_STOP_DONE;
    for (int64_t end = self.game->moves + NW_REST_TURNS; !stop && self.game->moves < end;) {
        stop = is_at_limit(&self) ? NW_STOP_LIMIT : search(&self);
        if (!stop && self.known->revision != revision)
            stop = NW_STOP_FOUND;
    }
    return finish(&self, stop);
}
