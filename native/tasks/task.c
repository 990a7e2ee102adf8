#include "tasks/task.h"

#include <math.h>

enum { SPACE = ' ', ESCAPE = 033, MAX_AUTOMATIC_KEYS = 10000 };

/* ---- Prompts ---- */

static void give_up(nw_game *game) { nw_game_fail(game, "its prompts did not end"); }

void nw_task_start(const nw_task *task, nw_game *game, nw_counters *counters) {
    /* As in NLE, a run of frozen steps carries over from one episode to the next. */
    counters->steps = counters->idle_steps = 0;
    if (task->kind == NW_TASK_SCOUT)
        memset(counters->explored, 0, sizeof counters->explored);
    /* Spaces would never finish a line of text, such as the name for a scroll picked up on the
     * first turn. */
    for (int keys = 0; task->kind != NW_TASK_RAW && game->status == NW_GAME_PLAYING &&
                       !game->program_state.in_move_loop;
         keys++)
        if (keys < MAX_AUTOMATIC_KEYS)
            nw_game_press(game, game->port.reading_line ? ESCAPE : SPACE);
        else
            give_up(game);
}

static bool is_left_to_the_agent(const nw_task *task, const nw_frame *frame) {
    static const char *const topics[] = {"eat", "attack", "direction?", "pray"};
    for (size_t i = 0; frame->in_play && i < NW_COUNT(topics); i++)
        if (strstr(frame->message, topics[i]))
            return true;
    return task->allow_all_yn_questions;
}

static void answer_prompts(const nw_task *task, nw_game *game) {
    const nw_frame *frame = &game->frame;
    for (int keys = 0; game->status == NW_GAME_PLAYING &&
                       (frame->internal.at_more || frame->internal.reading_line);
         keys++)
        if (keys < MAX_AUTOMATIC_KEYS)
            nw_game_press(game, frame->internal.at_more ? SPACE : ESCAPE);
        else
            give_up(game);
    /* NLE declines one question, and leaves whatever follows it to the agent. */
    if (game->status == NW_GAME_PLAYING && frame->internal.asking &&
        !is_left_to_the_agent(task, frame))
        nw_game_press(game, ESCAPE);
}

/* ---- Endings ---- */

static int64_t stat_in_play(const nw_frame *frame, int which) {
    return frame->in_play ? frame->blstats[which] : 0;
}

/* NLE takes a slice of the map, which is empty on the top row and in the first column. */
static bool is_beside_hero(const nw_frame *frame, int first_glyph, int last_glyph) {
    int64_t hero_x = stat_in_play(frame, NW_STAT_X), hero_y = stat_in_play(frame, NW_STAT_Y);
    if (hero_x < 1 || hero_y < 1)
        return false;
    for (int64_t y = hero_y - 1; y <= NW_MIN(hero_y + 1, NH_ROWS - 1); y++)
        for (int64_t x = hero_x - 1; x <= NW_MIN(hero_x + 1, NW_MAP_WIDTH - 1); x++) {
            int glyph = frame->glyphs[y * NW_MAP_WIDTH + x];
            if (glyph >= first_glyph && glyph <= last_glyph)
                return true;
        }
    return false;
}

static bool has_succeeded(const nw_task *task, const nw_frame *frame) {
    switch (task->kind) {
    case NW_TASK_STAIRCASE: return frame->internal.on_stairs_down;
    case NW_TASK_STAIRCASE_PET:
        return frame->internal.on_stairs_down &&
               is_beside_hero(frame, NH_GLYPH_PET, NH_GLYPH_INVISIBLE - 1);
    case NW_TASK_ORACLE: return is_beside_hero(frame, NH_GLYPH_ORACLE, NH_GLYPH_ORACLE);
    default: return false;
    }
}

void nw_task_judge(const nw_task *task, const nw_game *game, const nw_counters *counters,
                   nw_result *result) {
    bool ended = game->status == NW_GAME_ENDED;
    bool succeeded = game->status == NW_GAME_PLAYING && has_succeeded(task, &game->frame);
    result->faulted = result->truncated = game->status == NW_GAME_FAULTED;
    result->terminated = ended || (succeeded && counters->steps && !task->judged_in_python);
    result->end_status = ended                                  ? NW_DEATH
                         : succeeded && !task->judged_in_python ? NW_SUCCESS
                         : result->faulted                      ? NW_ABORTED
                                                                : NW_RUNNING;
    result->ascended = game->ending.how == NH_ASCENDED;
}

bool nw_tasks_equal(const nw_task *a, const nw_task *b) {
    return a->kind == b->kind && a->penalty_mode == b->penalty_mode &&
           a->penalty_step == b->penalty_step && a->penalty_time == b->penalty_time &&
           a->allow_all_yn_questions == b->allow_all_yn_questions &&
           a->allow_all_modes == b->allow_all_modes && a->judged_in_python == b->judged_in_python;
}

/* ---- Rewards ----
 *
 * They come from what NLE's arrays would hold, so the last step of a game sees its empty status. */

typedef struct {
    int64_t score, time, gold, nutrition;
} standing;

static standing standing_of(const nw_frame *frame) {
    return (standing){stat_in_play(frame, NW_STAT_SCORE), stat_in_play(frame, NW_STAT_TIME),
                      stat_in_play(frame, NW_STAT_GOLD), frame->internal.nutrition};
}

static double time_penalty(const nw_task *task, int64_t turns, nw_counters *counters) {
    int64_t frozen = counters->frozen_steps = turns ? 0 : counters->frozen_steps + 1;
    double weight = task->penalty_mode == NW_PENALTY_CONSTANT ? frozen > 0
                    : task->penalty_mode == NW_PENALTY_EXP    ? ldexp(1, (int)NW_MIN(frozen, 1023))
                    : task->penalty_mode == NW_PENALTY_SQUARE ? (double)frozen * (double)frozen
                    : task->penalty_mode == NW_PENALTY_LINEAR ? (double)frozen
                                                              : 1;
    return 0.0 + weight * task->penalty_step + (double)turns * task->penalty_time;
}

static int newly_explored(const nw_frame *frame, nw_counters *counters) {
    int16_t known = 0;
    for (int cell = 0; cell < NW_MAP_CELLS; cell++)
        known += frame->glyphs[cell] != NH_GLYPH_STONE;
    int16_t *before =
        &counters
             ->explored[(uint64_t)frame->blstats[NW_STAT_DUNGEON] % NW_COUNT(counters->explored)]
                       [(uint64_t)frame->blstats[NW_STAT_DUNGEON_LEVEL] %
                        NW_COUNT(counters->explored[0])];
    int gained = known - *before;
    *before = known;
    return gained;
}

static double reward(const nw_task *task, const nw_frame *frame, standing before, int end_status,
                     nw_counters *counters) {
    standing now = standing_of(frame);
    int64_t gain;
    switch (task->kind) {
    case NW_TASK_RAW: return 0;
    case NW_TASK_BASE: return frame->in_play ? (double)(now.score - before.score) : 0;
    case NW_TASK_SCORE: gain = frame->in_play ? now.score - before.score : 0; break;
    case NW_TASK_GOLD:
    case NW_TASK_EAT:
    case NW_TASK_SCOUT:
        if (!frame->in_play)
            return 0;
        gain = task->kind == NW_TASK_GOLD  ? now.gold - before.gold
               : task->kind == NW_TASK_EAT ? NW_MAX(now.nutrition - before.nutrition, 0)
                                           : newly_explored(frame, counters);
        break;
    default: gain = end_status == NW_SUCCESS;
    }
    return (double)gain + time_penalty(task, now.time - before.time, counters);
}

void nw_task_step(const nw_task *task, nw_game *game, int key, nw_counters *counters,
                  nw_result *result) {
    standing before = standing_of(&game->frame);
    game->port.messages_size = 0;
    nw_game_press(game, key);
    if (task->kind != NW_TASK_RAW && (!task->allow_all_modes || game->program_state.game_over))
        answer_prompts(task, game);
    counters->steps++;
    counters->idle_steps =
        stat_in_play(&game->frame, NW_STAT_TIME) == before.time ? counters->idle_steps + 1 : 0;
    nw_task_judge(task, game, counters, result);
    /* Worked out even when Python pays instead, since it moves the counters. */
    double earned =
        result->faulted ? 0 : reward(task, &game->frame, before, result->end_status, counters);
    result->reward = task->judged_in_python ? 0 : earned;
}
