/* A game's files and open streams. host/files.c works them. */
#pragma once

#include "base/core.h"

enum { NW_MAX_FILES = 160, NW_FILE_NAME_SIZE = 16, NW_MAX_STREAMS = 8 };

/* The names under which the engine finds the configuration's text. */
#define NW_RC_FILE "<rc>"
#define NW_WIZKIT_FILE "<wizkit>"
/* The small archive's dungeon begins with this level. */
#define NW_LEVEL_FILE "mylevel.lev"

typedef enum {
    NW_CLOSED,
    NW_OWN_FILE,
    NW_DATA_FILE,
    NW_ARCHIVE,
    NW_RC,
    NW_WIZKIT,
    NW_LEVEL
} nw_source;

/* It names its source and keeps no pointer, so that it stays valid in a snapshot. */
typedef struct {
    nw_source source;
    uint32_t index;
    size_t position;
} nw_stream;

/* What a game wrote. Snapshots share it, and it is copied before a shared one is written to. */
typedef struct {
    nw_shared shared;
    size_t size, capacity;
    char bytes[];
} nw_file;

struct nw_level {
    nw_shared shared;
    size_t size;
    char bytes[]; /* the compiled level, and after `size` its source */
};
