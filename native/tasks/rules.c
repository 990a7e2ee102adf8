#include "tasks/rules.h"

#include <math.h>

#include "tasks/progress.h"
#include "tasks/sight.h"

/* The engine's codes for an ending begin with the ways to die, of which this is the last. */
enum { GENOCIDED = 10 };

/* ---- What terms keep ---- */

/* A term that declared less memory than its function uses would write to its neighbour's. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"

typedef struct {
} nothing;

const nw_term *nw_terms(void) {
#define X(name, operands, argument, type, value) \
    {#name, #argument, operands, (sizeof(type) + sizeof(double) - 1) / sizeof(double)},
    static const nw_term terms[] = {NW_TERMS(X){0}};
#undef X
    return terms;
}

/* ---- The values that take more than a line of the table ---- */

static inline bool is_over(const nw_game *game) { return game->status == NW_GAME_ENDED; }

static inline double previous(double *last, double now, bool is_first) {
    double was = is_first ? now : *last;
    *last = now;
    return was;
}

static inline double change(double *last, double now, bool is_first) {
    double was = previous(last, now, is_first);
    return is_first ? 0 : now - was;
}

static inline double gain(double *highest, double now, bool is_first) {
    double was = is_first ? now : *highest;
    *highest = now > was ? now : was;
    return now > was ? now - was : 0;
}

/* Whether `a` has been true, and `b` at a later step. It keeps how many of the two have been. */
static inline bool after(double *met, double a, double b) {
    *met += *met == 0 ? a != 0 : *met == 1 && b != 0;
    return *met == 2;
}

static inline double carrying(double *count, const nw_game *game, const char *text, bool is_first) {
    if (is_first || game->host.changes.everything || game->host.changes.inventory_rows)
        *count = nw_sight_carrying(game, text);
    return *count;
}

/* Both operands are counts. It gives how many cells of the first the second began with. */
static double count_on(nw_tally *at_first, const nw_rules *rules, const nw_instruction *it,
                       double *memory, bool is_first) {
    const nw_instruction *a = &rules->instructions[it->a - rules->constant_count],
                         *b = &rules->instructions[it->b - rules->constant_count];
    if (is_first)
        *at_first = *(nw_tally *)(memory + b->memory);
    return nw_sight_overlap((nw_tally *)(memory + a->memory), at_first);
}

/* ---- Running a program ---- */

static inline double evaluate(const nw_rules *rules, const nw_instruction *it, const double *values,
                              double *memory, const nw_game *game, const nw_step_facts *step) {
    const nw_frame *frame = &game->frame;
    const char *data = rules->data + it->data;
    double a = values[it->a], b = values[it->b];
    bool is_first = !step->steps;
    switch ((nw_term_number)it->op) {
#define X(name, operands, argument, type, value)                            \
    case NW_TERM_##name: {                                                  \
        __attribute__((unused)) type *kept = (type *)(memory + it->memory); \
        __attribute__((unused)) double c = values[it->c];                   \
        return value;                                                       \
    }
        NW_TERMS(X)
#undef X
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
        memory[i] += values[rules->named[i]];
    for (unsigned i = rules->part_count; i < rules->named_count; i++)
        memory[i] = values[rules->named[i]];
    return (nw_ruling){values[rules->reward],
                       values[rules->failed] != 0      ? NW_DEATH
                       : values[rules->succeeded] != 0 ? NW_SUCCESS
                                                       : NW_RUNNING,
                       step->steps && values[rules->truncated] != 0};
}
