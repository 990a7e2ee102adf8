#include "commands/survey.h"

#include "commands/item_sets.h"
#include "commands/question.h"
#include "knowledge/abilities.h"
#include "knowledge/monsters.h"
#include "state/hero.h"

#define IS(terrain, name) ((terrain) == NW_TERRAIN_##name)

static void read_question(const nw_game *game, nw_scene *scene) {
    nw_options options;
    nw_list_options(game, &options);
    scene->options = (1ULL << options.count) - 1;
    scene->can_confirm = scene->question == NW_QUESTION_YES_NO ||
                         scene->question == NW_QUESTION_CHECKLIST ||
                         scene->question == NW_QUESTION_MORE;
    for (int row = 0; row < options.count; row++)
        scene->can_confirm |= options.rows[row].chosen;
}

/* ---- The hero ---- */

static void read_body(const nw_game *game, nw_scene *scene) {
    const nh_hero *hero = &game->u;
    const nh_monster_kind *form = game->youmonst.kind;
    int64_t burden = game->frame.blstats[NW_STAT_BURDEN];
    bool floats =
        nw_shows(game, 1 << NH_SHOWS_LEVITATING) && game->level.features & NH_IS_REMEMBERED;
    scene->blind = nh_is_blind(game);
    scene->confused = nw_shows(game, 1 << NH_SHOWS_CONFUSED);
    scene->polymorphed = nh_is_polymorphed(game);
    scene->riding = hero->steed;
    scene->engulfed = hero->situation & NH_SWALLOWED;
    scene->overtaxed = burden >= NH_OVERTAXED;
    scene->has_hands = nw_has_hands(game);
    scene->reaches_floor = !scene->engulfed && !floats &&
                           !(scene->riding && hero->skills[NH_RIDING_SKILL].level < NH_BASIC);
    scene->can_take =
        (scene->reaches_floor || scene->engulfed) && !(form->flags1 & NH_TAKES_NOTHING);
    scene->can_kick =
        scene->riding || (burden < NH_STRESSED && !nh_has(game, NH_WOUNDED_LEGS) &&
                          form->size != NH_TINY && (!hero->turns_trapped || scene->polymorphed));
    scene->can_swallow = !nw_shows(game, 1 << NH_SHOWS_STRANGLED);
    scene->can_eat = scene->can_swallow && !scene->overtaxed;
    scene->ways.throws = nw_shows(game, NW_GIDDY) ? ANY_WAY : AWAY;
    scene->can_throw = scene->has_hands && !scene->overtaxed;
}

static bool knows_spell(const nw_game *game, int kind) {
    for (int row = 0; row < NH_SPELL_SLOTS && game->spl_book[row].kind; row++)
        if (game->spl_book[row].kind == kind)
            return true;
    return false;
}

static void read_abilities(const nw_game *game, nw_scene *scene) {
    enum { ENERGY_A_LEVEL = 5, WIZARDS_LEVEL_TO_TELEPORT = 8, LEVEL_TO_TELEPORT = 12 };
    const nh_object *boots = game->uarmf;
    int role = game->flags.role;
    for (int row = 0; row < NH_SPELL_SLOTS && game->spl_book[row].kind; row++) {
        const nh_spell *spell = &game->spl_book[row];
        if (!nw_shows(game, 1 << NH_SHOWS_STUNNED) &&
            (spell->turns_left <= 0 || ENERGY_A_LEVEL * spell->level <= game->u.energy))
            scene->spells |= 1ULL << row;
    }
    scene->can_advance = game->flags.wizard; /* which may advance without practice */
    for (int skill = 1; game->u.skill_slots && !scene->can_advance && skill < NH_SKILLS; skill++)
        scene->can_advance = nw_training_in(game, skill).can_advance;
    scene->can_turn_undead =
        role == NH_PRIEST || role == NH_KNIGHT || knows_spell(game, NH_SPELL_OF_TURN_UNDEAD);
    scene->may_jump = role == NH_KNIGHT || knows_spell(game, NH_SPELL_OF_JUMPING) ||
                      (boots && (boots->kind == NH_JUMPING_BOOTS ||
                                 !(game->objects[boots->kind].flags & NH_IDENTIFIED)));
    scene->may_teleport =
        game->flags.wizard || scene->polymorphed || knows_spell(game, NH_SPELL_OF_TELEPORT_AWAY) ||
        game->u.level >= (role == NH_WIZARD ? WIZARDS_LEVEL_TO_TELEPORT : LEVEL_TO_TELEPORT);
}

/* ---- The ground ---- */

static void read_ground(const nw_game *game, int ground, nw_scene *scene) {
    bool is_unknown = IS(ground, UNSEEN) || IS(ground, TRAP);
    bool is_pit = IS(ground, PIT) || IS(ground, SPIKED_PIT);
    bool is_underwater = game->u.situation & NH_UNDERWATER;
    bool digs = game->flags.digs_by_moving && scene->weapon;
    bool is_at_brink =
        ((is_pit && !game->u.turns_trapped) || IS(ground, HOLE) || IS(ground, TRAP_DOOR)) &&
        !nw_shows(game, 1 << NH_SHOWS_FLYING);
    scene->can_sit = scene->reaches_floor && !scene->riding;
    scene->reaches_floor &= !is_at_brink;
    scene->can_take &= !is_at_brink || scene->engulfed;
    scene->can_go_up = IS(ground, STAIRS_UP) || IS(ground, LADDER_UP) || is_unknown ||
                       (is_pit && game->u.turns_trapped);
    scene->can_go_down = IS(ground, STAIRS_DOWN) || IS(ground, LADDER_DOWN) || IS(ground, HOLE) ||
                         IS(ground, TRAP_DOOR) || is_pit || is_unknown || digs ||
                         game->u.situation & NH_HIDING || nw_shows(game, 1 << NH_SHOWS_LEVITATING);
    scene->at_altar = (IS(ground, ALTAR) || is_unknown) && !scene->engulfed;
    scene->at_spring =
        is_underwater || ((IS(ground, FOUNTAIN) || IS(ground, SINK)) && scene->reaches_floor);
    scene->can_write = scene->has_hands && !scene->overtaxed && !scene->engulfed &&
                       !IS(ground, FOUNTAIN) && !IS(ground, WATER) && !IS(ground, LAVA) &&
                       !IS(ground, AIR);
    scene->can_write_in_dust = scene->can_write && scene->reaches_floor && !IS(ground, GRAVE);
    scene->may_teleport |= IS(ground, TELEPORTATION_TRAP) || IS(ground, TRAP);

    nw_item_sets *pack = &scene->pack;
    bool has_one_potion = !(pack->potions & (pack->potions - 1)) && !(pack->potions & pack->stacks);
    if (IS(ground, FOUNTAIN) || IS(ground, WATER) || is_unknown)
        pack->dippable = pack->not_gold;
    else if (pack->potions)
        pack->dippable = pack->not_gold & ~(has_one_potion ? pack->potions : 0);
    if (ground >= NW_TERRAIN_TRAP || scene->here.boxes)
        scene->ways.traps |= 1 << NW_SELF | 1 << NW_DOWN;
}

/* Whether a step in any direction may do something, if only to show what is there. */
static bool may_move_anywhere(const nw_game *game, const nw_scene *scene) {
    const nh_hero *hero = &game->u;
    return scene->blind || scene->polymorphed || nw_shows(game, NW_GIDDY) || hero->stuck_to ||
           hero->turns_trapped || hero->situation & NH_UNDERWATER ||
           game->frame.blstats[NW_STAT_BURDEN] >= NH_STRESSED ||
           !(game->level.features & NH_IS_REMEMBERED) ||
           (game->flags.digs_by_moving && scene->weapon);
}

static void read_neighbours(const nw_game *game, const nw_known *known, nw_scene *scene) {
    int hero = nw_heros_cell(game);
    for (int way = 0; way < NW_WAYS; way++) {
        int cell = nw_neighbour(hero, way), bit = 1 << way;
        if (cell < 0)
            continue;
        int terrain = known->terrain[cell];
        bool is_solid = IS(terrain, ROCK) || IS(terrain, WALL) || IS(terrain, TREE) ||
                        IS(terrain, IRON_BARS) || IS(terrain, RAISED_DRAWBRIDGE);
        bool meets_door = IS(terrain, OPEN_DOOR) || IS(known->terrain[hero], OPEN_DOOR);
        if (IS(terrain, CLOSED_DOOR) || !(is_solid || (meets_door && way >= NW_STRAIGHT_WAYS)))
            scene->ways.move |= bit;
        scene->ways.closed_doors |= IS(terrain, CLOSED_DOOR) ? bit : 0;
        scene->ways.open_doors |= IS(terrain, OPEN_DOOR) ? bit : 0;
        scene->ways.traps |= IS(terrain, CLOSED_DOOR) || terrain >= NW_TERRAIN_TRAP ? bit : 0;
    }
    if (may_move_anywhere(game, scene))
        scene->ways.move = AROUND;
    if (scene->blind || nw_shows(game, NW_GIDDY))
        scene->ways.closed_doors = scene->ways.open_doors = scene->ways.listeners =
            scene->ways.traps = AROUND;
}

static void read_monsters(nw_game *game, nw_scene *scene) {
    nw_monster rows[NW_MONSTER_ROWS];
    int count = nw_list_monsters(game, rows, NW_MONSTER_ROWS), hero = nw_heros_cell(game);
    bool is_unsure = nh_is_hallucinating(game);
    scene->may_owe = *game->u.shops || scene->blind;
    for (const nw_monster *row = rows; row < rows + count; row++) {
        scene->may_owe |= is_unsure || (row->species_known && row->species == NH_SHOPKEEPER);
        for (int way = 0; row->distance == 1 && way < NW_WAYS; way++) {
            if (nw_neighbour(hero, way) != nw_cell_at(row->x + 1, row->y))
                continue;
            const nh_monster *monster = game->level.monsters[row->x + 1][row->y];
            bool shows_saddle = row->species_known && monster && monster->worn & NH_AS_SADDLE;
            scene->ways.move |= 1 << way;
            scene->ways.listeners |= 1 << way;
            scene->ways.strangers |= row->tame || row->remembered ? 0 : 1 << way;
            scene->ways.saddled |= is_unsure || shows_saddle ? 1 << way : 0;
        }
    }
    if (*game->u.shops && scene->here.all)
        scene->ways.listeners = ANY_WAY;
    if (scene->riding)
        scene->ways.listeners |= 1 << NW_DOWN;
}

void nw_survey(nw_game *game, nw_scene *scene) {
    *scene = (nw_scene){.question = nw_open_question(game)};
    if (scene->question != NW_QUESTION_NONE)
        return read_question(game, scene);
    const nw_known *known = nw_know_map(game);
    read_body(game, scene);
    read_abilities(game, scene);
    nw_sort_pack(game, scene);
    nw_sort_underfoot(game, scene);
    read_neighbours(game, known, scene);
    read_ground(game, known->terrain[nw_heros_cell(game)], scene);
    read_monsters(game, scene);
}
