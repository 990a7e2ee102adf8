/* With the other headers here, all that Python sees of the native core. cffi parses them, so they
 * have no preprocessor lines.
 *
 * No function exits, prints or waits without a bound. One that can fail returns an nw_status. */

typedef enum {
    NW_OK,
    NW_NO_MEMORY,
    NW_NO_ADDRESSES, /* too many games, or the address range is unavailable */
    NW_BUSY,         /* a pool is in the middle of another call */
    NW_NOT_STARTED,
    NW_EPISODE_OVER,
    NW_BAD_OPTION, /* nw_env_fault or the message argument says which */
    NW_BAD_ACTION,
    NW_BAD_ENV_ID,
    NW_REPEATED_ENV_ID,
    NW_ENV_IN_FLIGHT,
    NW_FAULT, /* the engine failed; nw_env_fault says how */
    NW_TIMED_OUT,
    NW_NEEDS_LEVELS, /* an env may begin an episode whose level has not been made */
    NW_FORKED,       /* the pool had work in flight when the process forked */
    NW_NO_THREADS,
    NW_ADDRESS_LIMIT,       /* the process is at its limit of addresses or data (setrlimit) */
    NW_NO_EXECUTABLE_MEMORY /* the process may not make memory executable */
} nw_status;

/* Says why this thread has just failed to map or allocate something. Ask once, and before freeing.
 */
nw_status nw_mapping_failure(void);

enum { NW_MESSAGE_SIZE = 512, NW_MAX_GAMES = 16384, NW_MAX_THREADS = 256, NW_MAX_DATA_FILES = 256 };

/* ---- The engine ---- */

/* Loads the engine from the bytes of its library and data archive, once. Returns NULL, or what is
 * wrong. */
const char *nw_load(const void *library, size_t library_size, const void *archive,
                    size_t archive_size);
const char *nw_processor(void);
uint64_t nw_fingerprint(void);

/* A few loops are compiled for each of these. All give the same results. */
typedef enum { NW_VECTORS_BASELINE, NW_VECTORS_AVX2, NW_VECTORS_AVX512 } nw_vector_width;

nw_vector_width nw_widest_vectors(void); /* that this build and this processor can run */
void nw_use_vectors(nw_vector_width width);

/* ---- Observation fields ---- */

enum { NW_MAX_FIELDS = 64, NW_TILE_SIDE = 16 };

typedef enum { NW_COVERS_NOTHING, NW_COVERS_MAP, NW_COVERS_TERMINAL } nw_coverage;

typedef struct {
    const char *name;
    int64_t low, high;
} nw_column;

/* A row of the table in state/fields.h. */
typedef struct {
    const char *name;
    const char *dtype;
    int32_t shape[3]; /* ends at the first zero */
    int64_t low, high;
    nw_coverage covers; /* a field that covers something can be cropped */
    int16_t unseen;     /* what it then holds for a cell that has never been seen */
    bool ignores_pad;   /* its crop has that beyond the edge too, whatever the settings */
    bool is_nles;
    const nw_column *columns; /* for a table, which has them as its last dimension. Or NULL */
} nw_field;

/* The table, up to a row with no name. */
const nw_field *nw_fields(void);

typedef struct {
    int32_t height, width;
    bool has_pad; /* without one, cells beyond the edge are as if unseen */
    int16_t pad;
} nw_crop_settings;

/* Where to write each field and its crop, or NULL. For a batch, each is the first row. */
typedef struct {
    /* For arrays that are used again and again, a number that no others have. If an env wrote its
     * last frame under the same number, it writes only what has changed. 0 gets whole frames. */
    uint64_t serial;
    uint64_t wholes, crops; /* a bit for each pointer that is not NULL */
    nw_crop_settings crop;
    void *whole[NW_MAX_FIELDS], *cropped[NW_MAX_FIELDS];
    int64_t whole_gaps[NW_MAX_FIELDS], crop_gaps[NW_MAX_FIELDS]; /* bytes between rows */
    const uint8_t *tiles; /* for pictures, as [tile, y, x, rgb] */
    const int16_t *glyph_tiles;
} nw_arrays;

/* ---- Configuration: constant, and shared by any number of games ---- */

typedef struct nw_config nw_config;

/* Each names a replaced engine routine. Without it the engine's own runs, and the game is the same.
 */
enum {
    NW_FAST_BOOT = 1,
    NW_FAST_STATUS = 2,
    NW_FAST_GLYPH_BUFFER = 4,
    NW_FAST_OVERVIEW = 8,
    NW_FAST_SILENCE = 16,
    NW_FAST_DESCRIPTIONS = 32,
    NW_FAST_MONSTER_PATHS = 64,
    NW_FAST_TEXT = 128,
    NW_FAST_STEPS = 256, /* which replaces Python of ours: see python/steps.c */
    NW_FAST_VISION = 512,
    NW_FAST_SYMBOLS = 1024,
    NW_FAST_NAMES = 2048,
    NW_FAST_MONSTERS = 4096,
    NW_FAST_TURN_COUNTER = 16384,
    NW_FAST_OWN_CODE = 32768,
    NW_FAST_ALL = 65535
};

typedef struct {
    const char *name;
    const void *bytes;
    size_t size;
} nw_data_file;

typedef struct {
    const char *base_options; /* applied first, then the rc file, then the options */
    const char *rc;
    const char *options;
    const nw_data_file *data_files; /* replace the archive "nhdat", or members of it */
    size_t data_file_count;
    bool spawn_monsters;
    bool fix_moon_phase;
    bool terminal;
    bool nle_descriptions;
    uint32_t fast_paths;
} nw_settings;

/* Tries the settings on the engine. What they point to must outlive the configuration. On
 * NW_BAD_OPTION, `message` (NW_MESSAGE_SIZE bytes) has the engine's complaint and `rc_line` its
 * line, or 0. */
nw_status nw_config_new(const nw_settings *settings, nw_config **config, char *message,
                        int32_t *rc_line);
/* For each key, a number that stands for its command, and the keys that take a step. */
typedef struct {
    uint32_t commands[256];
    uint8_t steps[8];
} nw_key_layout;

const nw_key_layout *nw_config_key_layout(const nw_config *config);
void nw_config_free(nw_config *config);

/* ---- Seeds ---- */

typedef struct {
    uint64_t core, disp, lgen;
    int64_t clock;
    bool has_lgen, reseed;
} nw_seeds;

/* The clock that goes with a core seed by default. */
int64_t nw_clock_for(uint64_t core);
