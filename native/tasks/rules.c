#include "tasks/rules.h"

#include <math.h>

#include "tasks/sight.h"

/* The engine's codes for an ending begin with the ways to die, of which this is the last. */
enum { GENOCIDED = 10 };

typedef struct {
    int64_t sum;
    int16_t counts[NW_RULE_DUNGEONS][NW_RULE_LEVELS];
} level_counts;

_Static_assert(sizeof(level_counts) == 8 * NW_SLOTS_OF_SUM_OVER_LEVELS, "the slots don't fit");
_Static_assert(sizeof(nw_tally) == 8 * NW_SLOTS_OF_COUNT, "the slots don't fit");

static double sum_over_levels(const nw_frame *frame, double count, level_counts *levels) {
    if (frame->in_play) {
        uint64_t dungeon = frame->blstats[NW_STAT_DUNGEON] & (NW_RULE_DUNGEONS - 1);
        uint64_t level = frame->blstats[NW_STAT_DUNGEON_LEVEL] & (NW_RULE_LEVELS - 1);
        levels->sum += (int16_t)count - levels->counts[dungeon][level];
        levels->counts[dungeon][level] = (int16_t)count;
    }
    return (double)levels->sum;
}

static nw_tally *tally_of(const nw_rules *rules, double *memory, unsigned value) {
    return (nw_tally *)(memory + rules->instructions[value - rules->constant_count].memory);
}

static inline double evaluate(const nw_rules *rules, const nw_instruction *it, const double *values,
                              double *memory, const nw_game *game, const nw_step_facts *step) {
    const nw_frame *frame = &game->frame;
    const char *data = rules->data + it->data;
    double a = values[it->a], b = values[it->b], *kept = memory + it->memory, was;
    bool is_first = !step->steps;
    switch ((nw_op)it->op) {
    case NW_OP_ADD: return a + b;
    case NW_OP_SUBTRACT: return a - b;
    case NW_OP_MULTIPLY: return a * b;
    case NW_OP_DIVIDE: return b == 0 ? 0 : a / b;
    case NW_OP_LESS: return a < b;
    case NW_OP_AT_MOST: return a <= b;
    case NW_OP_GREATER: return a > b;
    case NW_OP_AT_LEAST: return a >= b;
    case NW_OP_EQUAL: return a == b;
    case NW_OP_UNEQUAL: return a != b;
    case NW_OP_AND: return (a != 0) & (b != 0);
    case NW_OP_OR: return (a != 0) | (b != 0);
    case NW_OP_NOT: return a == 0;
    case NW_OP_NEGATE: return -a;
    case NW_OP_ABS: return fabs(a);
    case NW_OP_MINIMUM: return b < a ? b : a;
    case NW_OP_MAXIMUM: return b > a ? b : a;
    case NW_OP_WHERE: return a != 0 ? b : values[it->c];

    case NW_OP_CHANGE:
        was = *kept;
        *kept = a;
        return is_first ? 0 : a - was;
    case NW_OP_GAIN:
        was = is_first ? a : *kept;
        *kept = a > was ? a : was;
        return a > was ? a - was : 0;
    case NW_OP_ONCE: return !is_first && a != 0 && *kept == 0 ? *kept = 1 : 0;
    case NW_OP_EVER: return !is_first && a != 0 ? *kept = 1 : *kept;
    case NW_OP_TOTAL: return is_first ? 0 : (*kept += a);
    case NW_OP_PREVIOUS:
        was = is_first ? a : *kept;
        *kept = a;
        return was;
    case NW_OP_FIRST: return is_first ? *kept = a : *kept;
    case NW_OP_AFTER: /* it keeps how many of its two operands have been met */
        *kept += !is_first && (*kept == 0 ? a != 0 : *kept == 1 && b != 0);
        return *kept == 2;
    case NW_OP_SUM_OVER_LEVELS: return sum_over_levels(frame, a, (level_counts *)kept);

    case NW_OP_STAT: return frame->in_play ? (double)frame->blstats[it->data] : 0;
    case NW_OP_NUTRITION: return frame->internal.nutrition;
    case NW_OP_ON_STAIRS_DOWN: return frame->internal.on_stairs_down != 0;
    case NW_OP_KEY: return step->key;
    case NW_OP_STEPS: return (double)step->steps;
    case NW_OP_AT_STEP_LIMIT: return step->at_step_limit;
    case NW_OP_TIME_PENALTY: return step->time_penalty;
    case NW_OP_IN_PLAY: return frame->in_play && game->status != NW_GAME_ENDED;
    case NW_OP_GAME_OVER: return game->status == NW_GAME_ENDED;
    case NW_OP_DIED: return game->status == NW_GAME_ENDED && game->ending.how <= GENOCIDED;
    case NW_OP_ASCENDED: return game->status == NW_GAME_ENDED && game->ending.how == NH_ASCENDED;
    case NW_OP_LOST: return game->status == NW_GAME_ENDED && game->ending.how != NH_ASCENDED;
    case NW_OP_MESSAGE: return game->port.messages_size && nw_sight_message(game, data);
    case NW_OP_TOP_LINE: return nw_sight_top_line(game, data);
    case NW_OP_CARRYING:
        if (is_first || game->host.changes.everything || game->host.changes.inventory_rows)
            *kept = nw_sight_carrying(game, data);
        return *kept;
    case NW_OP_COUNT:
        nw_sight_tally(game, data, is_first, (nw_tally *)kept);
        return (double)((nw_tally *)kept)->count;
    case NW_OP_COUNT_ON:
        if (is_first)
            *(nw_tally *)kept = *tally_of(rules, memory, it->b);
        return nw_sight_overlap(tally_of(rules, memory, it->a), (nw_tally *)kept);
    case NW_OP_ADJACENT: return nw_sight_adjacent(game, data);
    case NW_OP_SHOWS: return nw_sight_shows(game, data, a, b);
    case NW_OP_UNDERFOOT: return nw_sight_underfoot(game, data);
    }
    __builtin_unreachable();
}

nw_ruling nw_rules_run(const nw_rules *rules, double *memory, const nw_game *game,
                       const nw_step_facts *step) {
    double
        values[rules->constant_count + rules->instruction_count]; /* NW_MAX_RULE_VALUES or fewer */
    double *results = values + rules->constant_count;
    for (unsigned i = 0; i < rules->constant_count; i++)
        values[i] = rules->constants[i];
    for (unsigned i = 0; i < rules->instruction_count; i++)
        results[i] = evaluate(rules, &rules->instructions[i], values, memory, game, step);
    for (unsigned i = 0; step->steps && i < rules->part_count; i++)
        memory[i] += values[rules->parts[i]];
    return (nw_ruling){values[rules->reward], values[rules->failed] != 0      ? NW_DEATH
                                              : values[rules->succeeded] != 0 ? NW_SUCCESS
                                                                              : NW_RUNNING};
}
