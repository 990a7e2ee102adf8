/* What Python sees of the player's knowledge, besides its arrays. cffi parses this file, so it has
 * no preprocessor lines. */

/* The codes of `terrain`. nlewrap.knowledge.Terrain has the same names. */
typedef enum {
    NW_TERRAIN_UNSEEN,
    NW_TERRAIN_ROCK,
    NW_TERRAIN_WALL,
    NW_TERRAIN_FLOOR,
    NW_TERRAIN_CORRIDOR,
    NW_TERRAIN_DOORWAY,
    NW_TERRAIN_OPEN_DOOR,
    NW_TERRAIN_CLOSED_DOOR,
    NW_TERRAIN_STAIRS_UP,
    NW_TERRAIN_STAIRS_DOWN,
    NW_TERRAIN_LADDER_UP,
    NW_TERRAIN_LADDER_DOWN,
    NW_TERRAIN_ALTAR,
    NW_TERRAIN_GRAVE,
    NW_TERRAIN_THRONE,
    NW_TERRAIN_SINK,
    NW_TERRAIN_FOUNTAIN,
    NW_TERRAIN_WATER,
    NW_TERRAIN_ICE,
    NW_TERRAIN_LAVA,
    NW_TERRAIN_IRON_BARS,
    NW_TERRAIN_TREE,
    NW_TERRAIN_LOWERED_DRAWBRIDGE,
    NW_TERRAIN_RAISED_DRAWBRIDGE,
    NW_TERRAIN_AIR,
    NW_TERRAIN_CLOUD,
    NW_TERRAIN_TRAP, /* of a kind that can't be told. The others follow, in the engine's order */
    NW_TERRAIN_ARROW_TRAP,
    NW_TERRAIN_DART_TRAP,
    NW_TERRAIN_FALLING_ROCK_TRAP,
    NW_TERRAIN_SQUEAKY_BOARD,
    NW_TERRAIN_BEAR_TRAP,
    NW_TERRAIN_LAND_MINE,
    NW_TERRAIN_ROLLING_BOULDER_TRAP,
    NW_TERRAIN_SLEEPING_GAS_TRAP,
    NW_TERRAIN_RUST_TRAP,
    NW_TERRAIN_FIRE_TRAP,
    NW_TERRAIN_PIT,
    NW_TERRAIN_SPIKED_PIT,
    NW_TERRAIN_HOLE,
    NW_TERRAIN_TRAP_DOOR,
    NW_TERRAIN_TELEPORTATION_TRAP,
    NW_TERRAIN_LEVEL_TELEPORTER,
    NW_TERRAIN_MAGIC_PORTAL,
    NW_TERRAIN_WEB,
    NW_TERRAIN_STATUE_TRAP,
    NW_TERRAIN_MAGIC_TRAP,
    NW_TERRAIN_ANTI_MAGIC_FIELD,
    NW_TERRAIN_POLYMORPH_TRAP,
    NW_TERRAIN_VIBRATING_SQUARE,
    NW_TERRAIN_COUNT
} nw_terrain;

enum { NW_MESSAGE_TOKENS = 32, NW_TOKEN_IDS = 4096 };

/* Fills `room` tokens: an id from 1 for each of the text's first words, then zeros. A word is a run
 * of ASCII letters and digits, in either case. Returns how many it has. */
size_t nw_tokens(const char *text, size_t size, int16_t *tokens, size_t room);
