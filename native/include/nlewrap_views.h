/* What Python sees of the engine's tables, prompts and words. cffi parses this file, so it
 * has no preprocessor lines. */

/* ---- Tables, as they are before any game. The fields have NetHack's names, and the caller checks
 * the index. ---- */

typedef struct {
    const char *mname;
    char mlet;
    int64_t mlevel, mmove, ac, mr, geno, cwt, cnutrit, msound, msize, mresists, mconveys;
    int64_t mflags1, mflags2, mflags3, difficulty, mcolor;
} nw_permonst;

typedef struct {
    char oc_class;
    int64_t oc_name_idx, oc_descr_idx, oc_oprop, oc_delay, oc_color, oc_prob, oc_weight, oc_cost;
} nw_objclass;

/* The rest of a kind of object. What a field means depends on its class. */
typedef struct {
    int32_t skill, bonus, level, small_damage, large_damage, nutrition;
    bool is_bulky;
} nw_object_uses;

typedef struct {
    const char *oc_name, *oc_descr;
} nw_objdescr;
typedef struct {
    char sym;
    const char *name, *explain;
} nw_class_sym;
typedef struct {
    uint8_t sym;
    const char *explanation;
    uint8_t color;
} nw_symdef;

nw_permonst nw_monster_kind(int index);
nw_objclass nw_object_kind(int index);
nw_object_uses nw_object_uses_of(int index);
nw_objdescr nw_object_names(int index);
nw_class_sym nw_monster_class(int index);
nw_class_sym nw_object_class(int index);
nw_symdef nw_map_symbol(int index);

/* ---- Prompts. None of these changes the game or needs its lane. ---- */

typedef enum {
    NW_PROMPT_NONE,
    NW_PROMPT_YES_NO,
    NW_PROMPT_ITEM,
    NW_PROMPT_DIRECTION,
    NW_PROMPT_POSITION,
    NW_PROMPT_TEXT_ENTRY,
    NW_PROMPT_KEY,
    NW_PROMPT_MENU,
    NW_PROMPT_TEXT_WINDOW,
    NW_PROMPT_MORE
} nw_prompt_kind;

typedef struct {
    nw_prompt_kind kind;
    int32_t page, page_count;
    int32_t picks;  /* how many choices it takes: 0, 1, or 2 for any number */
    int32_t preset; /* the key that Enter stands for, or 0 */
    int32_t x, y;   /* the cursor, while a position is picked */
    bool takes[256];
    size_t size; /* of all the records, even if they did not fit */
} nw_prompt;

/* A record is a role, a key, a page in two bytes (low first), a length in one, and that much text.
 */
typedef enum { NW_LINE, NW_TYPED, NW_CHOICE, NW_SELECTED_CHOICE, NW_CONTROL } nw_record_role;

nw_status nw_env_prompt(nw_env *env, nw_prompt *prompt, char *records, size_t room);

enum { NW_MAX_MESSAGES_SIZE = 4096 };

/* Copies the messages of the latest step, each ended by a NUL. */
nw_status nw_env_messages(nw_env *env, char *messages, size_t *size);
/* Says for each of `keys` whether the open prompt takes it. With no prompt, or none that it takes,
 * all are true. */
nw_status nw_env_action_mask(nw_env *env, const uint8_t *keys, int32_t key_count, bool *mask);
/* A row for each of `ids`, which are checked as nw_pool_check_idle does. `keys` has one for each
 * action. */
nw_status nw_pool_action_masks(nw_pool *pool, const int64_t *ids, int32_t count,
                               const uint8_t *keys, bool *mask);

/* ---- What the options have made of the keys and the symbols. The Rogue level has its own. ---- */

typedef struct {
    uint8_t usual[256];  /* for each key, the one that has its command by default, or 0 */
    uint8_t count;       /* the key that goes before a count, or 0 */
    bool escape_is_meta; /* Escape, as a command, waits for a second key */
} nw_keys;

nw_status nw_env_keys(nw_env *env, nw_keys *keys);
/* Writes as many bytes as inv_letters has: those letters, as the next question will take them. */
nw_status nw_env_item_letters(nw_env *env, uint8_t *letters);

typedef enum { NW_NO_CHARACTER_SET, NW_IBM_CHARACTERS, NW_DEC_CHARACTERS } nw_character_set;

typedef struct {
    uint8_t shown[185];    /* in NetHack's order */
    int32_t character_set; /* there are others, which no terminal has */
} nw_symbols;

nw_status nw_env_symbols(nw_env *env, nw_symbols *symbols);

/* ---- What is underfoot ---- */

enum { NW_UNDERFOOT_SIZE = 8192, NW_MAX_UNDERFOOT = 20 };

/* Writes what the hero would find by looking down, a line for each thing. `ends` gets where
 * those of the ground end, and then where those of the objects do. */
nw_status nw_env_underfoot(nw_env *env, char *text, size_t *ends);

/* ---- Crops ---- */

/* Copies the window around a centre (x, y) out of each of `count` maps. Cells off the map get the
 * bytes of `fill`. */
void nw_crop(const void *maps, const int64_t *centres, size_t count, size_t cell_size,
             const void *fill, int32_t height, int32_t width, void *crops);
