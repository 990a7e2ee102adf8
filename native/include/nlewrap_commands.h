/* Commands: one step for each decision. A command presses the keys that a player would. */

typedef enum {
    NW_N,
    NW_E,
    NW_S,
    NW_W,
    NW_NE,
    NW_SE,
    NW_SW,
    NW_NW,
    NW_UP,
    NW_DOWN,
    NW_SELF,
    NW_DIRECTION_COUNT
} nw_direction;

/* The table whose rows a verb chooses from. */
typedef enum {
    NW_FROM_NOTHING,
    NW_FROM_INVENTORY,
    NW_FROM_SPELLS,
    NW_FROM_UNDERFOOT,
    NW_FROM_OPTIONS
} nw_choices;

/* A row of the table in commands/verbs.h. */
typedef struct {
    const char *name, *description;
    nw_choices choices;
    bool reads_direction, reads_cell;
} nw_verb_facts;

/* The table, up to a row with no name. */
const nw_verb_facts *nw_verbs(void);

/* How a step came to its end. */
typedef enum {
    NW_STOP_DONE,
    NW_STOP_REFUSED,
    NW_STOP_QUESTION,
    NW_STOP_HOSTILE,
    NW_STOP_HURT,
    NW_STOP_HUNGER,
    NW_STOP_CONDITION,
    NW_STOP_OBJECT,
    NW_STOP_FOUND,
    NW_STOP_LOCKED,
    NW_STOP_BLOCKED,
    NW_STOP_DISPLACED,
    NW_STOP_LIMIT,
    NW_STOP_ENDED
} nw_stop;

/* A command and its stop are kept as one number, whose parts begin at these bits. The cell is
 * first. */
enum {
    NW_CODE_DIRECTION = 11,
    NW_CODE_CHOICE = 15,
    NW_CODE_VERB = 21,
    NW_CODE_STOP = 28,
    NW_COMMAND_PARTS = 4
};

enum {
    NW_MAX_CHOICES = 55,
    NW_MAX_TEXT_LENGTH = 79,
    NW_MAX_MOVE_KEYS = 256, /* after which a move of many turns takes no further step */
    NW_MAX_COMMAND_KEYS = 4096,
    NW_REST_TURNS = 20
};

typedef enum {
    NW_QUESTION_NONE,
    NW_QUESTION_YES_NO,
    NW_QUESTION_LETTER,
    NW_QUESTION_ITEM,
    NW_QUESTION_DIRECTION,
    NW_QUESTION_POSITION,
    NW_QUESTION_TEXT,
    NW_QUESTION_MENU,
    NW_QUESTION_CHECKLIST,
    NW_QUESTION_MORE
} nw_question_kind;

/* The open question in full, with the rows of `options`. */
typedef struct {
    nw_question_kind kind;
    char text[256];
    int32_t option_count;
    char options[NW_MAX_CHOICES][80];
    bool chosen[NW_MAX_CHOICES];
} nw_question_words;
