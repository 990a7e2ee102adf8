/* A ttyrec is a run of records, each a header and its bytes. Version 3 has a channel in the header, and goes round
 * them in this order: what was printed, the score, the key. */
#include "observe/tape.h"

#include <stdlib.h>

#include "engine/guard.h"
#include "env.h"
#include "nlewrap_tape.h"

enum { OUTPUT, KEY, SCORE };
enum { FIRST_CAPACITY = 64 << 10, MAX_CAPACITY = 256 << 20 };

typedef struct __attribute__((packed)) {
    uint32_t seconds, microseconds, size;
    uint8_t channel;
} header;

typedef struct nw_tape {
    nw_tape_piece piece;
    size_t capacity, last_record;
    bool with_records;
} nw_tape;

/* ---- Records ---- */

static bool make_room(nw_game *game, size_t size) {
    nw_tape *tape = game->host.tape;
    nw_tape_piece *piece = &tape->piece;
    if (!piece->overflowed && piece->size + size > tape->capacity) {
        size_t capacity = NW_MAX(2 * (piece->size + size), FIRST_CAPACITY);
        char *grown = NULL;
        if (capacity <= MAX_CAPACITY)
            NW_IN_LIBC(game, if ((grown = realloc(piece->records, capacity))) piece->records = grown);
        piece->overflowed = !grown;
        tape->capacity = capacity;
    }
    return !piece->overflowed;
}

static void append(nw_game *game, uint8_t channel, const void *bytes, size_t size) {
    nw_tape *tape = game->host.tape;
    nw_tape_piece *piece = &tape->piece;
    if (!tape->with_records || !size || !make_room(game, sizeof(header) + size))
        return;
    header *last = (header *)(piece->records + tape->last_record);
    if (!piece->size || last->channel != channel) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        tape->last_record = piece->size;
        last = (header *)(piece->records + piece->size);
        *last = (header){(uint32_t)now.tv_sec, (uint32_t)(now.tv_nsec / 1000), 0, channel};
        piece->size += sizeof *last;
    }
    memcpy(piece->records + piece->size, bytes, size);
    piece->size += size;
    last->size += size;
}

static void append_score(nw_game *game) {
    int32_t score = game->frame.in_play ? (int32_t)game->frame.blstats[NW_STAT_SCORE] : 0;
    append(game, SCORE, &score, sizeof score);
}

void nw_tape_output(nw_game *game, const char *bytes, size_t size) { append(game, OUTPUT, bytes, size); }

void nw_tape_key(nw_game *game, int key) {
    append_score(game);
    append(game, KEY, &(uint8_t){(uint8_t)key}, 1);
}

void nw_tape_ending(nw_game *game) {
    const nw_file *log = nw_file_named(game, "xlogfile");
    nw_tape_piece *piece = &game->host.tape->piece;
    append_score(game);
    if (log)
        NW_IN_LIBC(game, free(piece->xlog_line); piece->xlog_line = strndup(log->bytes, log->size));
}

/* ---- Quitting, which is how an episode that was cut short gets its line in the xlogfile ---- */

enum { ESCAPE = 033, QUIT = 0x80 | 'q', MAX_QUITTING_KEYS = 1000 };

/* Where NLE's way to quit works, these are its keys. */
static void press_keys_to_quit(nw_game *game) {
    const nw_frame *frame = &game->frame;
    for (int keys = 0; game->status == NW_GAME_PLAYING && keys < MAX_QUITTING_KEYS; keys++) {
        if (frame->internal.at_more) {
            nw_game_press(game, ' ');
        } else if (frame->internal.asking || frame->internal.reading_line || game->program_state.game_over) {
            nw_game_press(game, ESCAPE);
        } else {
            nw_game_press(game, QUIT);
            bool asked = strstr(game->toplines, "Really quit") || strstr(frame->message, "Really quit");
            /* In a half-typed command, the first escape only clears the text. */
            const char *answer = !asked ? "\033\033" : frame->internal.reading_line ? "yes\n" : "y";
            while (*answer)
                nw_game_press(game, *answer++);
        }
    }
}

/* ---- Starting and stopping ---- */

void nw_tape_piece_free(nw_tape_piece *piece) {
    free(piece->records);
    free(piece->xlog_line);
    *piece = (nw_tape_piece){0};
}

void nw_tape_drop(nw_game *game) {
    if (game->host.tape)
        nw_tape_piece_free(&game->host.tape->piece);
    free(game->host.tape);
    game->host.tape = NULL;
}

static void hand_over(nw_tape *tape, nw_tape_piece *piece) {
    *piece = tape->piece;
    *tape = (nw_tape){.with_records = tape->with_records && !piece->overflowed};
}

nw_status nw_env_start_tape(nw_env *env, bool with_records) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_tape_drop(env->game);
    nw_tape *tape = env->game->host.tape = calloc(1, sizeof *tape);
    if (tape)
        tape->with_records = with_records;
    nw_env_close(env);
    return tape ? NW_OK : NW_NO_MEMORY;
}

nw_status nw_env_take_tape(nw_env *env, nw_tape_piece *piece) {
    if (!nw_env_open(env))
        return NW_BUSY;
    if (env->game->host.tape)
        hand_over(env->game->host.tape, piece);
    nw_env_close(env);
    return NW_OK;
}

nw_status nw_env_stop_tape(nw_env *env, bool quit, nw_tape_piece *piece) {
    if (!nw_env_open(env))
        return NW_BUSY;
    nw_game *game = env->game;
    if (game->host.tape) {
        nw_image *before = quit && game->status == NW_GAME_PLAYING ? nw_image_capture(game) : NULL;
        if (before)
            press_keys_to_quit(game);
        if (game->status != NW_GAME_ENDED)
            append_score(game);
        if (before) {
            nw_image_restore(game, before);
            nw_release(&before->shared);
            game->host.changes.everything = true;
        }
        hand_over(game->host.tape, piece);
        nw_tape_drop(game);
    }
    nw_env_close(env);
    return NW_OK;
}
