/* The table of terms, from which the evaluator and nlewrap/rules/ get all that they know of one.
 *
 * A row has the term's name, its number of operands, its other argument, the type of what it keeps
 * from frame to frame, and its value. The value can use the operands `a`, `b` and `c`, the argument
 * `data`, `game`, `frame`, `step`, `is_first`, and `kept`, which points to the term's own memory.
 * That is all zeros on the first frame. A value that uses `kept` without having declared its type
 * does not compile. The functions are in rules.c, progress.h and sight.c. */
#pragma once

/* clang-format off */
#define NW_TERMS(X) \
    X(ADD,       2, NONE, nothing, a + b) \
    X(SUBTRACT,  2, NONE, nothing, a - b) \
    X(MULTIPLY,  2, NONE, nothing, a * b) \
    X(DIVIDE,    2, NONE, nothing, b == 0 ? 0 : a / b) \
    X(LESS,      2, NONE, nothing, a < b) \
    X(AT_MOST,   2, NONE, nothing, a <= b) \
    X(GREATER,   2, NONE, nothing, a > b) \
    X(AT_LEAST,  2, NONE, nothing, a >= b) \
    X(EQUAL,     2, NONE, nothing, a == b) \
    X(UNEQUAL,   2, NONE, nothing, a != b) \
    X(AND,       2, NONE, nothing, (a != 0) & (b != 0)) \
    X(OR,        2, NONE, nothing, (a != 0) | (b != 0)) \
    X(NOT,       1, NONE, nothing, a == 0) \
    X(NEGATE,    1, NONE, nothing, -a) \
    X(ABS,       1, NONE, nothing, fabs(a)) \
    X(MINIMUM,   2, NONE, nothing, b < a ? b : a) \
    X(MAXIMUM,   2, NONE, nothing, b > a ? b : a) \
    X(WHERE,     3, NONE, nothing, a != 0 ? b : c) \
    /* The episode so far */ \
    X(CHANGE,    1, NONE, double, change(kept, a, is_first)) \
    X(GAIN,      1, NONE, double, gain(kept, a, is_first)) \
    X(ONCE,      1, NONE, double, !is_first && a != 0 && *kept == 0 ? *kept = 1 : 0) \
    X(EVER,      1, NONE, double, !is_first && a != 0 ? *kept = 1 : *kept) \
    X(TOTAL,     1, NONE, double, is_first ? 0 : (*kept += a)) \
    X(PREVIOUS,  1, NONE, double, previous(kept, a, is_first)) \
    X(FIRST,     1, NONE, double, is_first ? *kept = a : *kept) \
    X(AFTER,     2, NONE, double, !is_first && after(kept, a, b)) \
    X(SUM_OVER_LEVELS, 1, NONE, nw_level_counts, (double)nw_sum_over_levels(kept, (int16_t)a, frame)) \
    /* The step and the hero */ \
    X(STAT,           0, STAT, nothing, frame->in_play ? (double)frame->blstats[it->data] : 0) \
    X(NUTRITION,      0, NONE, nothing, frame->internal.nutrition) \
    X(ON_STAIRS_DOWN, 0, NONE, nothing, frame->internal.on_stairs_down != 0) \
    X(KEY,            0, NONE, nothing, step->key) \
    X(VERB,           0, NONE, nothing, step->verb) \
    X(STEPS,          0, NONE, nothing, (double)step->steps) \
    X(AT_STEP_LIMIT,  0, NONE, nothing, step->at_step_limit) \
    X(TIME_PENALTY,   0, NONE, nothing, step->time_penalty) \
    X(IN_PLAY,        0, NONE, nothing, frame->in_play && !is_over(game)) \
    X(GAME_OVER,      0, NONE, nothing, is_over(game)) \
    X(DIED,           0, NONE, nothing, is_over(game) && game->ending.how <= GENOCIDED) \
    X(ASCENDED,       0, NONE, nothing, is_over(game) && game->ending.how == NH_ASCENDED) \
    X(LOST,           0, NONE, nothing, is_over(game) && game->ending.how != NH_ASCENDED) \
    /* Texts and the map */ \
    X(MESSAGE,   0, TEXT,  nothing,  game->port.messages_size && nw_sight_message(game, data)) \
    X(TOP_LINE,  0, TEXT,  nothing,  step->is_command ? nw_sight_message(game, data) : nw_sight_top_line(game, data)) \
    X(CARRYING,  0, TEXT,  double,   carrying(kept, game, data, is_first)) \
    X(COUNT,     0, CELLS, nw_tally, nw_sight_tally(game, data, is_first, kept)) \
    X(COUNT_ON,  2, NONE,  nw_tally, count_on(kept, rules, it, memory, is_first)) \
    X(ADJACENT,  0, CELLS, nothing,  nw_sight_adjacent(game, data)) \
    X(SHOWS,     2, CELLS, nothing,  nw_sight_shows(game, data, a, b)) \
    X(UNDERFOOT, 0, CELLS, nothing,  nw_sight_underfoot(game, data, step->feels_next_level))
/* clang-format on */

#define X(name, ...) NW_TERM_##name,
typedef enum { NW_TERMS(X) } nw_term_number;
#undef X
