/* The bits of achievements and conducts are in the order that an xlogfile has them. */
#include "observe/record.h"

#include "engine/library.h"
#include "state/hero.h"

/* The record leaves out the Quest, whose depth varies with where its portal is. */
static int32_t deepest_outside_quest(const nw_game *game) {
    int32_t deepest = 0;
    for (int8_t dungeon = 0; dungeon < (int)NW_COUNT(game->dungeons); dungeon++) {
        nh_level_id reached = {dungeon, game->dungeons[dungeon].deepest_reached};
        if (reached.dlevel && dungeon != game->dungeon_topology.quest_dungeon)
            deepest = NW_MAX(deepest, nh_depth(game, reached));
    }
    return deepest;
}

static uint32_t as_bits(const bool *facts, size_t count) {
    uint32_t bits = 0;
    while (count--)
        bits = bits << 1 | facts[count];
    return bits;
}

static uint32_t achievements(const nw_game *game) {
    const nh_hero *hero = &game->u;
    nh_level_id astral = game->dungeon_topology.astral;
    uint32_t done = hero->achieved;
    bool facts[] = {done & NH_GOT_BELL,
                    done & NH_ENTERED_GEHENNOM,
                    done & NH_GOT_CANDELABRUM,
                    done & NH_GOT_BOOK,
                    hero->events & NH_INVOKED,
                    done & NH_GOT_AMULET,
                    astral.dlevel && hero->where.dnum == astral.dnum,
                    astral.dlevel && nh_same_level(hero->where, astral),
                    done & NH_HAS_ASCENDED,
                    done & NH_GOT_LUCKSTONE,
                    done & NH_FINISHED_SOKOBAN,
                    done & NH_KILLED_MEDUSA,
                    hero->born_blind,
                    hero->nudist};
    return as_bits(facts, NW_COUNT(facts));
}

static uint32_t conducts(const nw_game *game) {
    enum { COUNTED = NW_COUNT(game->u.breaches) };
    bool kept[COUNTED + 1];
    for (int i = 0; i < COUNTED; i++) /* the hero has the three diets the other way round */
        kept[i] = !game->u.breaches[i < 3 ? 2 - i : i];
    kept[COUNTED] = true;
    for (int kind = 0; kind < NH_MONSTER_KINDS; kind++)
        kept[COUNTED] &= !(game->mvitals[kind].flags & NH_WIPED_OUT);
    return as_bits(kept, NW_COUNT(kept));
}

nw_record nw_record_of(const nw_game *game) {
    if (game->status == NW_GAME_ENDED)
        return game->ending.record;
    return (nw_record){.points = game->frame.blstats[NW_STAT_SCORE],
                       .deepest_level = deepest_outside_quest(game),
                       .experience_level = game->u.level,
                       .achievements = achievements(game),
                       .conducts = conducts(game),
                       .how = -1};
}

void nw_record_cause(nw_game *game, int how) {
    static const char joint[] = ", while ";
    nw_ending *ending = &game->ending;
    char whole[2 * NH_LINE_SIZE];
    NH(game, formatkiller)(ending->killer, sizeof ending->killer, how, false);
    NH(game, formatkiller)(whole, sizeof whole, how, true);
    ending->how = how;
    ending->record = nw_record_of(game);
    ending->record.how = how;
    const char *rest = whole + strlen(ending->killer);
    if (!strncmp(rest, joint, strlen(joint)))
        strncat(ending->record.helpless, rest + strlen(joint), sizeof ending->record.helpless - 1);
}

void nw_record_ending(nw_game *game) { game->ending.record.points = game->u.points; }
