#include "commands/command.h"

#include "commands/dialogue.h"
#include "commands/routes.h"
#include "knowledge/floor.h"
#include "knowledge/inventory.h"
#include "state/hero.h"

/* How a verb answers the game, besides with its arguments. */
enum {
    CONFIRMS = 1,      /* yes, if it asks whether the command is meant */
    NOT_THE_FLOOR = 2, /* no, when it offers what is here before the pack */
    BARE_HANDS = 4,
    ONLY_ONE = 8,
    ELBERETH = 16,
    PREFIXED = 32, /* with the prefix that asks for a menu */
    BY_MENU = 64   /* with that prefix, under options that would ask otherwise */
};

static const struct {
    const char *command;
    uint8_t key, manner;
} table[NW_VERB_COUNT] = {
#define X(name, command, key, choices, ways, condition, manner, ...) {command, key, manner},
    NW_VERBS(X)
#undef X
};

static nw_answers answers_for(nw_game *game, nw_order order) {
    const nw_verb_facts *facts = &nw_verbs()[order.verb];
    const nh_object *objects[NW_INVENTORY_SIZE];
    int manner = table[order.verb].manner;
    nw_answers answers = {
        .bare_hands = manner & BARE_HANDS,
        .only_one = manner & ONLY_ONE,
        .direction_key = facts->reads_direction ? nw_direction_key(game, order.direction) : 0,
        .yes = manner & CONFIRMS &&
               (order.verb != NW_VERB_PRAY || game->flags.paranoia & NH_CONFIRMS_PRAYER),
        .not_the_floor = manner & NOT_THE_FLOOR,
        .line = manner & ELBERETH ? "Elbereth" : NULL,
    };
    if (facts->choices == NW_FROM_INVENTORY && nw_find_inventory(game, objects))
        answers.carried = objects[order.choice];
    if (facts->choices == NW_FROM_UNDERFOOT && nw_find_underfoot(game, objects, NW_UNDERFOOT_ROWS))
        answers.underfoot = objects[order.choice];
    if (facts->choices == NW_FROM_SPELLS)
        answers.spell_key = order.choice < 26 ? 'a' + order.choice : 'A' + order.choice - 26;
    return answers;
}

/* Gives the verb's command of NetHack's, and returns its usual key. */
static uint8_t give(nw_keyboard *keyboard, nw_order order) {
    nw_game *game = keyboard->game;
    nw_answers answers = answers_for(game, order);
    const char *command = table[order.verb].command;
    int key = table[order.verb].key, manner = table[order.verb].manner;
    /* Armor has one pair of commands and the rest another. */
    bool is_accessory = answers.carried && answers.carried->class != NH_ARMOR_CLASS;
    if (is_accessory && (order.verb == NW_VERB_WEAR || order.verb == NW_VERB_TAKE_OFF)) {
        command = order.verb == NW_VERB_WEAR ? "puton" : "remove";
        key = order.verb == NW_VERB_WEAR ? 'P' : 'R';
    }
    const nh_object *here[2];
    if (manner & ONLY_ONE && answers.underfoot && nw_find_underfoot(game, here, 2) == 1)
        nw_press_count(keyboard, '1'); /* since no menu will come */
    else if (manner & PREFIXED || (manner & BY_MENU && game->flags.menu_style == NH_WITHOUT_MENUS))
        nw_press(keyboard, game->Cmd.with_menu);
    nw_give(keyboard, command, key);
    nw_converse(keyboard, answers);
    return key;
}

static nw_stop take_stairs(nw_keyboard *keyboard, const nw_referee *referee, int goal) {
    nw_stop stop = nw_walk_to(keyboard, referee, goal);
    if (stop)
        return stop;
    const nw_game *game = keyboard->game;
    nh_level_id level = game->u.where;
    give(keyboard, (nw_order){.verb = goal == NW_TO_WAY_DOWN ? NW_VERB_DOWN : NW_VERB_UP});
    return nw_stop_for(game)
               ?: nh_same_level(level, game->u.where) ? NW_STOP_BLOCKED
                                                      : NW_STOP_DONE;
}

static void choose(nw_keyboard *keyboard, int row) {
    nw_options options;
    nw_list_options(keyboard->game, &options);
    nw_choose(keyboard, &options.rows[row]);
}

static nw_deed carry_out(nw_keyboard *keyboard, const nw_referee *referee, nw_order order) {
    nw_game *game = keyboard->game;
    uint8_t key = table[order.verb].key;
    switch (order.verb) {
    case NW_VERB_RUN: return (nw_deed){nw_run(keyboard, referee, order.direction), key};
    case NW_VERB_GO_TO: return (nw_deed){nw_walk_to(keyboard, referee, order.cell), key};
    case NW_VERB_EXPLORE: return (nw_deed){nw_walk_to(keyboard, referee, NW_TO_UNEXPLORED), key};
    case NW_VERB_GO_DOWN: return (nw_deed){take_stairs(keyboard, referee, NW_TO_WAY_DOWN), key};
    case NW_VERB_GO_UP: return (nw_deed){take_stairs(keyboard, referee, NW_TO_WAY_UP), key};
    case NW_VERB_REST: return (nw_deed){nw_rest(keyboard, referee), key};
    case NW_VERB_FIGHT:
    case NW_VERB_TIPTOE:
        nw_press(keyboard,
                 order.verb == NW_VERB_FIGHT ? game->Cmd.fighting : game->Cmd.without_fighting);
        /* fall through */
    case NW_VERB_MOVE:
        nw_press(keyboard, nw_direction_key(game, order.direction));
        key = key ?: nw_usual_direction_key(order.direction);
        break;
    case NW_VERB_CHOOSE: choose(keyboard, order.choice); break;
    case NW_VERB_POINT: nw_point(keyboard, order.cell); break;
    case NW_VERB_CONFIRM: nw_confirm(keyboard); break;
    case NW_VERB_CANCEL: nw_press(keyboard, NW_ESCAPE); break;
    default: key = give(keyboard, order); return (nw_deed){nw_stop_for(game), key};
    }
    nw_converse(keyboard, (nw_answers){0});
    return (nw_deed){nw_stop_for(game), key ?: *keyboard->keys};
}

nw_deed nw_play_command(nw_keyboard *keyboard, const nw_referee *referee, nw_order order,
                        const char *line, size_t length) {
    const nw_game *game = keyboard->game;
    if (!length)
        return nw_allows(keyboard->game, order) ? carry_out(keyboard, referee, order)
                                                : (nw_deed){NW_STOP_REFUSED, 0};
    if (nw_open_question(game) != NW_QUESTION_TEXT || game->question->kind != NW_ASKS_FOR_LINE)
        return (nw_deed){NW_STOP_REFUSED, 0};
    nw_type_line(keyboard, line, length);
    nw_converse(keyboard, (nw_answers){0});
    return (nw_deed){nw_stop_for(game), NW_ENTER};
}

void nw_read_on(nw_game *game) {
    nw_keyboard keyboard;
    keyboard.game = game;
    keyboard.count = 0;
    nw_converse(&keyboard, (nw_answers){0});
}
