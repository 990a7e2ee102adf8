/* Rules: a task's reward and endings, as a program that runs once for each frame.
 *
 * A program has no jumps. Its values are numbered: first the constants, then the result of each
 * instruction, whose operands are earlier values. Only nlewrap/rules/_program.py writes programs,
 * from terms that it has checked, so the evaluator trusts them. */

enum { NW_MAX_RULE_VALUES = 2200 };

/* A row of the table in native/tasks/terms.h. */
typedef struct {
    const char *name, *argument; /* the latter is "NONE", "STAT", "TEXT" or "CELLS" */
    int32_t operands;
    int32_t slots; /* of 8 bytes each, for what it keeps from frame to frame */
} nw_term;

/* All of them, in the order of their numbers. One without a name ends the list. */
const nw_term *nw_terms(void);

/* The first byte of a kind of cell. A bit for each glyph or character follows, or a text. */
enum { NW_CELLS_BY_GLYPH, NW_CELLS_BY_CHAR, NW_CELLS_BY_DESCRIPTION };

/* The term SUM_OVER_LEVELS keeps its sum in one slot, and then an int16 for each level. */
enum { NW_RULE_DUNGEONS = 16, NW_RULE_LEVELS = 64 };

typedef struct {
    uint16_t op, a, b, c; /* the term's number, and its operands */
    uint32_t data;        /* a stat's index, or where a text or a kind of cell begins in the data */
    uint32_t memory;      /* its first slot */
} nw_instruction;

/* Constant, and shared by any number of envs. */
struct nw_rules {
    const nw_instruction *instructions;
    const double *constants;
    const char *data;
    uint16_t instruction_count, constant_count;
    uint16_t reward, succeeded, failed, truncated; /* the values that are the results */
    uint16_t part_count, named_count;
    uint32_t memory_slots;
    bool reads_descriptions, reads_step_limit;
    /* The reward's parts, whose sums are the first slots of the memory, and then the metrics, whose
     * latest values are the next. */
    uint16_t named[NW_MAX_REWARD_PARTS + NW_MAX_METRICS];
};

/* The memory of an env's rules. It stays at the same address for the env's life. */
const double *nw_env_rule_memory(const nw_env *env);
