/* Offline data: frames from ttyrecs, and rows of steps from replays. */

/* ---- Reading ttyrecs, once they are decompressed. A reader is for one thread at a time. ---- */

typedef struct nw_ttyrec_reader nw_ttyrec_reader;

enum { NW_MAX_SCREEN_SIDE = 1000 };

typedef struct {
    int32_t version;                      /* 1 to 3 */
    int32_t terminal_rows, terminal_cols; /* 2 to NW_MAX_SCREEN_SIDE */
    int32_t rows, cols;                   /* of a frame, which is the terminal's top left */
} nw_ttyrec_format;

/* Each array has room for `count` frames. */
typedef struct {
    size_t count;
    uint8_t *chars;
    int8_t *colors;
    int16_t *cursors;
    int64_t *timestamps;
    uint8_t *keys;   /* written from version 2 on */
    int32_t *scores; /* written from the first record of a score on, and always in version 3 */
} nw_ttyrec_frames;

typedef enum {
    NW_BETWEEN_RECORDS,
    NW_INSIDE_RECORD,
    /* Reading goes no further after these. */
    NW_BAD_RECORD_SIZE,
    NW_BAD_CHANNEL
} nw_ttyrec_place;

/* NULL if there is no memory. */
nw_ttyrec_reader *nw_ttyrec_reader_new(const nw_ttyrec_format *format);
void nw_ttyrec_reader_free(nw_ttyrec_reader *reader);
/* Begins a file, on a terminal that is as new. */
void nw_ttyrec_reader_restart(nw_ttyrec_reader *reader);
/* Gives the file's next bytes, in place of any that are left. They may end anywhere, and must stay
 * until they are read. A record counts once a byte follows it, or `last_record_counts`. */
void nw_ttyrec_reader_feed(nw_ttyrec_reader *reader, const void *bytes, size_t size,
                           bool last_record_counts);
/* Writes frames from index `first` until they are full or the bytes run out. Returns the index
 * after the last that it wrote. */
size_t nw_ttyrec_reader_read(nw_ttyrec_reader *reader, const nw_ttyrec_frames *frames,
                             size_t first);
nw_ttyrec_place nw_ttyrec_reader_place(const nw_ttyrec_reader *reader);

/* ---- Playing a replay into a batch ---- */

typedef struct nw_env nw_env;

typedef struct nw_replay_inputs nw_replay_inputs;

/* The keys from `position` up to `end`, whose steps go to consecutive rows from `row`. */
typedef struct {
    nw_env *env;
    const nw_replay_inputs *inputs;
    size_t position, end, row;
} nw_replay_run;

/* Plays each run from `*done` on as nw_env_replay would, and moves it on. For each key it
 * writes the frame that it is pressed on to `arrays`, whose serial must be 0, and its reward. It
 * stops after about `seconds`, or at a status other than NW_OK, which is that of run `*done`. */
nw_status nw_write_steps(nw_replay_run *runs, size_t count, size_t *done, double seconds,
                         const nw_arrays *arrays, double *rewards);
