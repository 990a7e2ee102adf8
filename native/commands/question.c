#include "commands/question.h"

#include <stdlib.h>

#include "commands/keyboard.h"
#include "knowledge/inventory.h"

static bool is_menu_to_pick_from(const nw_game *game, const nw_question *question) {
    return question && question->kind == NW_SHOWS_WINDOW && !game->ttyDisplay->at_more &&
           !question->window->lines && question->window->line_count &&
           question->window->picks != NH_PICK_NONE;
}

nw_question_kind nw_open_question(const nw_game *game) {
    const nw_question *question = game->question;
    if (game->status != NW_GAME_PLAYING)
        return NW_QUESTION_NONE;
    if (game->xwaitingforspace)
        return !is_menu_to_pick_from(game, question)    ? NW_QUESTION_MORE
               : question->window->picks == NH_PICK_ONE ? NW_QUESTION_MENU
                                                        : NW_QUESTION_CHECKLIST;
    if (!question)
        return NW_QUESTION_NONE;
    switch (question->kind) {
    case NW_ASKS_FOR_KEY:
        return question->answers && !strncmp(question->answers, "yn", 2) ? NW_QUESTION_YES_NO
                                                                         : NW_QUESTION_LETTER;
    case NW_ASKS_FOR_ITEM: return NW_QUESTION_ITEM;
    case NW_ASKS_FOR_DIRECTION: return NW_QUESTION_DIRECTION;
    case NW_ASKS_FOR_POSITION: return NW_QUESTION_POSITION;
    case NW_ASKS_FOR_LINE: return game->port.confirming ? NW_QUESTION_YES_NO : NW_QUESTION_TEXT;
    case NW_ASKS_FOR_COMMAND: return NW_QUESTION_TEXT;
    default: return NW_QUESTION_MORE;
    }
}

/* A menu's title is its first line, if a blank one follows. */
const char *nw_question_text(const nw_game *game) {
    switch (nw_open_question(game)) {
    case NW_QUESTION_NONE: return "";
    case NW_QUESTION_MORE: return game->toplines;
    case NW_QUESTION_MENU:
    case NW_QUESTION_CHECKLIST: {
        const nh_menu_item *first = game->question->window->pages[0];
        return !first->identifier && first->next && !*first->next->text ? first->text : "";
    }
    default: return game->question->text ? game->question->text : "";
    }
}

/* ---- Menus ---- */

static const nh_object *find_among(const nh_object *object, bool is_on_floor, const void *wanted) {
    for (const nh_object *inside; object; object = is_on_floor ? object->next_here : object->next)
        if (object == wanted)
            return object;
        else if ((inside = find_among(object->contents, false, wanted)))
            return inside;
    return NULL;
}

/* An entry holds a number, an item's letter or an object's address, and does not say which. */
static const nh_object *object_in(const nw_game *game, const nh_menu_item *entry) {
    const nw_question *outer = game->question->outer;
    const nh_monster *engulfer = game->u.situation & NH_SWALLOWED ? game->u.stuck_to : NULL;
    if (outer && outer->kind == NW_ASKS_FOR_ITEM)
        for (const nh_object *item = game->invent; item; item = item->next)
            if (item->letter == entry->key)
                return item;
    if ((uintptr_t)entry->identifier <= UINT32_MAX)
        return NULL;
    return find_among(game->invent, false, entry->identifier)
               ?: find_among(engulfer ? engulfer->carried
                                      : game->level.objects[game->u.x][game->u.y],
                             !engulfer, entry->identifier);
}

static nw_option option_for(const nh_menu_item *entry, int page, const nh_object *object) {
    const char *label = entry->text + NH_MENU_LABEL;
    return (nw_option){label, strlen(label), object, entry->key, page, entry->selected};
}

#define EACH_ENTRY(entry, page, window)                               \
    for (int page = 0; page < (window)->page_count; page++)           \
        for (const nh_menu_item *entry = (window)->pages[page];       \
             entry != (window)->pages[page + 1]; entry = entry->next) \
            if (entry->identifier)

int nw_menu_page(const nw_game *game) {
    if (!game->xwaitingforspace || !is_menu_to_pick_from(game, game->question))
        return -1;
    const nh_window *window = game->question->window;
    return window->page_count > 1 ? atoi(window->footer + 1) - 1 : 0;
}

bool nw_find_in_menu(const nw_game *game, const nh_object *object, uint8_t key, nw_option *found) {
    EACH_ENTRY(entry, page, game->question->window) {
        if (object ? entry->identifier == object : key && entry->key == key) {
            *found = option_for(entry, page, object);
            return true;
        }
    }
    return false;
}

/* ---- Options ---- */

static void add(nw_options *options, nw_option option) {
    if (options->count < NW_MAX_CHOICES)
        options->rows[options->count++] = option;
}

static void add_word(nw_options *options, const char *word, uint8_t key) {
    add(options, (nw_option){.words = word, .length = strlen(word), .key = key});
}

/* Those after an Escape are taken but not shown. A count needs digits, and help is no answer. */
static void add_letters(nw_options *options, const char *letters, bool are_answers) {
    static const char meant[] = "ynaq";
    static const char *const meanings[] = {"yes", "no", "all", "quit"};
    bool is_yes_no = are_answers && !strncmp(letters, "yn", 2), is_hand = !strcmp(letters, "rl");
    for (const char *at = letters; *at && *at != NW_ESCAPE; at++) {
        if (are_answers && (*at == '#' || *at == '?' || *at == ' '))
            continue;
        if (is_hand)
            add_word(options, *at == 'r' ? "right" : "left", *at);
        else if (is_yes_no && strchr(meant, *at))
            add_word(options, meanings[strchr(meant, *at) - meant], *at);
        else
            add(options, (nw_option){.words = at, .length = 1, .key = *at});
    }
}

/* Where the game takes any key, only the texts of one character fit. */
static void add_texts(const nw_game *game, nw_options *options, bool as_keys) {
    for (const char *line = game->host.texts ?: "", *end; *line; line = end + (*end != 0)) {
        end = strchrnul(line, '\n');
        if (!as_keys || end - line == 1)
            add(options, (nw_option){.words = line, .length = end - line, .key = as_keys * *line});
    }
}

static void add_items(const nw_game *game, nw_options *options) {
    const nh_object *objects[NW_INVENTORY_SIZE];
    const char *classes = game->question->answers;
    int count = nw_find_inventory(game, objects);
    for (int row = 0; row < count; row++) {
        const nh_object *item = objects[row];
        const char *name = game->frame.inventory.names[row];
        if (item && (strchr(classes, item->class) ||
                     (item->class != NH_COIN_CLASS && strchr(classes, NH_ALL_CLASSES))))
            add(options, (nw_option){name, strnlen(name, NW_TEXT_SIZE), item, .key = item->letter});
    }
    if (strchr(classes, NH_NO_ITEM))
        add_word(options, "nothing", '-');
}

void nw_list_options(const nw_game *game, nw_options *options) {
    static const char *const directions[] = {"north",     "east",      "south",     "west",
                                             "northeast", "southeast", "southwest", "northwest",
                                             "up",        "down",      "self"};
    /* Such a question is a crystal ball's, for a symbol of the map. */
    static const char any_key[] = "^)[=\"(%!?+/$*`@&abcdefghijklmnopqrstuvwxyzDHLTVW";
    const nw_question *question = game->question;
    options->count = 0;
    switch (nw_open_question(game)) {
    case NW_QUESTION_YES_NO: return add_letters(options, question->answers ?: "yn", true);
    case NW_QUESTION_LETTER:
        if (!question->answers)
            add_texts(game, options, true);
        return add_letters(options, question->answers ?: any_key, question->answers);
    case NW_QUESTION_ITEM: return add_items(game, options);
    case NW_QUESTION_DIRECTION:
        for (nw_direction way = 0; way < NW_DIRECTION_COUNT; way++)
            add_word(options, directions[way], nw_direction_key(game, way));
        return;
    case NW_QUESTION_TEXT:
        if (question->kind == NW_ASKS_FOR_LINE)
            add_texts(game, options, false);
        return;
    case NW_QUESTION_MENU:
    case NW_QUESTION_CHECKLIST:
        EACH_ENTRY(entry, page, question->window) {
            if (options->count < NW_MAX_CHOICES)
                add(options, option_for(entry, page, object_in(game, entry)));
        }
        return;
    default: return;
    }
}

void nw_question_in_words(const nw_game *game, nw_question_words *words) {
    nw_options options;
    nw_list_options(game, &options);
    *words = (nw_question_words){nw_open_question(game), .option_count = options.count};
    const char *text = nw_question_text(game);
    memcpy(words->text, text, strnlen(text, sizeof words->text - 1));
    for (int row = 0; row < options.count; row++) {
        const nw_option *option = &options.rows[row];
        memcpy(words->options[row], option->words,
               NW_MIN(option->length, sizeof *words->options - 1));
        words->chosen[row] = option->chosen;
    }
}
