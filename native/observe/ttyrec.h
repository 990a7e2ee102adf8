/* A buffer of ttyrec records, which a game fills while `host.ttyrec` is set. */
#pragma once

#include "base/core.h"

typedef struct nw_ttyrec {
    char *records; /* whole ones, in libc's heap */
    size_t size, capacity;
    size_t last_record; /* its offset */
    char *xlog_line;    /* once the game has ended, or NULL */
    bool with_records;  /* otherwise only the xlog line is kept */
    bool overflowed;    /* memory ran out, and records are missing from here on */
} nw_ttyrec;

/* These four need `host.ttyrec` to be set. */

void nw_ttyrec_add_output(nw_game *game, const char *bytes, size_t size);
void nw_ttyrec_add_score(nw_game *game);
/* Adds the score and then the key. */
void nw_ttyrec_add_key(nw_game *game, int key);
/* The engine has exited, and its xlogfile is still there. */
void nw_ttyrec_add_ending(nw_game *game);

/* Frees the game's buffer, if it has one. */
void nw_ttyrec_drop(nw_game *game);
