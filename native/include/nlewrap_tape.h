/* Recording what an env's game prints, with its keys and scores, as a version-3 ttyrec. cffi parses
 * this file. */

/* The caller owns the bytes, and gives them to nw_tape_piece_free. */
typedef struct {
    char *records; /* whole ones, not compressed */
    size_t size;
    char *xlog_line; /* once the game has ended, or NULL */
    bool overflowed; /* memory ran out, and records are missing from here on */
} nw_tape_piece;

/* Drops any tape and starts another. Records need a configuration with a terminal. */
nw_status nw_env_start_tape(nw_env *env, bool with_records);
/* Hands over what has been recorded since the last call. */
nw_status nw_env_take_tape(nw_env *env, nw_tape_piece *piece);
/* Hands over the rest and stops. With `quit`, the tape first sees the player quit; the game stays
 * as it was. */
nw_status nw_env_stop_tape(nw_env *env, bool quit, nw_tape_piece *piece);
void nw_tape_piece_free(nw_tape_piece *piece);
