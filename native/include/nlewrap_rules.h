/* Rules: a task's reward and endings, as a program that runs once for each frame.
 *
 * A program has no jumps. Its values are numbered: first the constants, then the result of each
 * instruction, whose operands are earlier values. Only nlewrap/rules/_program.py writes programs,
 * from terms that it has checked, so the evaluator trusts them. */

enum { NW_MAX_RULE_VALUES = 2200, NW_MAX_REWARD_PARTS = 32 };

/* Most are the term of the same name in nlewrap.rules. */
typedef enum {
    NW_OP_ADD,
    NW_OP_SUBTRACT,
    NW_OP_MULTIPLY,
    NW_OP_DIVIDE,
    NW_OP_LESS,
    NW_OP_AT_MOST,
    NW_OP_GREATER,
    NW_OP_AT_LEAST,
    NW_OP_EQUAL,
    NW_OP_UNEQUAL,
    NW_OP_AND,
    NW_OP_OR,
    NW_OP_NOT,
    NW_OP_NEGATE,
    NW_OP_ABS,
    NW_OP_MINIMUM,
    NW_OP_MAXIMUM,
    NW_OP_WHERE,

    NW_OP_CHANGE,
    NW_OP_GAIN,
    NW_OP_ONCE,
    NW_OP_EVER,
    NW_OP_TOTAL,
    NW_OP_PREVIOUS,
    NW_OP_FIRST,
    NW_OP_AFTER,
    NW_OP_SUM_OVER_LEVELS, /* of a count of cells, as it last was on each */

    NW_OP_STAT,
    NW_OP_NUTRITION,
    NW_OP_ON_STAIRS_DOWN,
    NW_OP_KEY,
    NW_OP_STEPS,
    NW_OP_AT_STEP_LIMIT,
    NW_OP_TIME_PENALTY,
    NW_OP_IN_PLAY,
    NW_OP_GAME_OVER,
    NW_OP_DIED,
    NW_OP_ASCENDED,
    NW_OP_LOST, /* the game is over, and not by ascension */
    NW_OP_MESSAGE,
    NW_OP_TOP_LINE,
    NW_OP_CARRYING,
    NW_OP_COUNT,
    NW_OP_COUNT_ON, /* both operands are counts: the cells of one that the other began with */
    NW_OP_ADJACENT,
    NW_OP_SHOWS,
    NW_OP_UNDERFOOT
} nw_op;

/* The first byte of a kind of cell. A bit for each glyph or character follows, or a text. */
enum { NW_CELLS_BY_GLYPH, NW_CELLS_BY_CHAR, NW_CELLS_BY_DESCRIPTION };

/* What an instruction remembers between frames, in 8-byte slots. The others take one, or none. */
enum {
    NW_RULE_DUNGEONS = 16,
    NW_RULE_LEVELS = 64,
    NW_SLOTS_OF_SUM_OVER_LEVELS = 257, /* the sum, then an int16 for each level */
    NW_SLOTS_OF_COUNT = 27             /* the count, then a bit for each cell */
};

typedef struct {
    uint16_t op, a, b, c;
    uint32_t data;   /* a stat's index, or where a text or a kind of cell begins in the data */
    uint32_t memory; /* its first slot */
} nw_instruction;

/* Constant, and shared by any number of envs. */
struct nw_rules {
    const nw_instruction *instructions;
    const double *constants;
    const char *data;
    uint16_t instruction_count, constant_count;
    uint16_t reward, succeeded, failed; /* the values that are the results */
    uint16_t part_count;
    uint32_t memory_slots;
    bool reads_descriptions, reads_step_limit;
    uint16_t parts[NW_MAX_REWARD_PARTS]; /* the first slots of the memory sum these values */
};

/* The memory of an env's rules. It stays at the same address for the env's life. */
const double *nw_env_rule_memory(const nw_env *env);
/* The sums of the reward's parts in the latest episode that ended in one of a pool's envs. */
const double *nw_pool_reward_parts(const nw_pool *pool, int32_t id);
