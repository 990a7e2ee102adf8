/* A ttyrec is a run of records, each a header and its bytes. Version 3 has a channel in the header,
 * and goes round them in this order: what was printed, the score, the key. */
#include "observe/ttyrec.h"

#include <stdlib.h>

#include "engine/fault.h"
#include "host/files.h"

enum { OUTPUT, KEY, SCORE };
enum { FIRST_CAPACITY = 64 << 10, MAX_CAPACITY = 256 << 20 };

typedef struct __attribute__((packed)) {
    uint32_t seconds, microseconds, size;
    uint8_t channel;
} header;

static bool make_room(nw_game *game, size_t size) {
    nw_ttyrec *ttyrec = game->host.ttyrec;
    if (!ttyrec->overflowed && ttyrec->size + size > ttyrec->capacity) {
        size_t capacity = NW_MAX(2 * (ttyrec->size + size), FIRST_CAPACITY);
        char *grown = NULL;
        if (capacity <= MAX_CAPACITY)
            NW_IN_LIBC(game,
                       if ((grown = realloc(ttyrec->records, capacity))) ttyrec->records = grown);
        ttyrec->overflowed = !grown;
        ttyrec->capacity = capacity;
    }
    return !ttyrec->overflowed;
}

static void append(nw_game *game, uint8_t channel, const void *bytes, size_t size) {
    nw_ttyrec *ttyrec = game->host.ttyrec;
    if (!ttyrec->with_records || !size || !make_room(game, sizeof(header) + size))
        return;
    header *last = (header *)(ttyrec->records + ttyrec->last_record);
    if (!ttyrec->size || last->channel != channel) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        ttyrec->last_record = ttyrec->size;
        last = (header *)(ttyrec->records + ttyrec->size);
        *last = (header){(uint32_t)now.tv_sec, (uint32_t)(now.tv_nsec / 1000), 0, channel};
        ttyrec->size += sizeof *last;
    }
    memcpy(ttyrec->records + ttyrec->size, bytes, size);
    ttyrec->size += size;
    last->size += size;
}

void nw_ttyrec_add_score(nw_game *game) {
    int32_t score = game->frame.in_play ? (int32_t)game->frame.blstats[NW_STAT_SCORE] : 0;
    append(game, SCORE, &score, sizeof score);
}

void nw_ttyrec_add_output(nw_game *game, const char *bytes, size_t size) {
    append(game, OUTPUT, bytes, size);
}

void nw_ttyrec_add_key(nw_game *game, int key) {
    nw_ttyrec_add_score(game);
    append(game, KEY, &(uint8_t){(uint8_t)key}, 1);
}

void nw_ttyrec_add_ending(nw_game *game) {
    const nw_file *log = nw_file_named(game, "xlogfile");
    nw_ttyrec *ttyrec = game->host.ttyrec;
    nw_ttyrec_add_score(game);
    if (log)
        NW_IN_LIBC(game, free(ttyrec->xlog_line);
                   ttyrec->xlog_line = strndup(log->bytes, log->size));
}

void nw_ttyrec_drop(nw_game *game) {
    nw_ttyrec *ttyrec = game->host.ttyrec;
    if (ttyrec) {
        free(ttyrec->records);
        free(ttyrec->xlog_line);
        free(ttyrec);
    }
    game->host.ttyrec = NULL;
}
