/* The columns of the tables of what the player knows, as (name, lowest, highest). A row is a struct
 * with a member for each, and nlewrap/knowledge.py says what they mean. */
#pragma once

#include "state/frame.h"

enum { NW_MONSTER_ROWS = 32, NW_OBJECT_ROWS = 32, NW_UNDERFOOT_ROWS = 16, NW_SPELL_ROWS = 16 };

#define NW_ITEM_COLUMNS(X)                \
    X(present, 0, 1)                      \
    X(class, 0, NH_OBJECT_CLASSES - 1)    \
    X(appearance, 0, NH_OBJECT_KINDS - 1) \
    X(kind, -1, NH_OBJECT_KINDS - 1)      \
    X(count, 0, INT16_MAX)                \
    X(blessed, 0, 1)                      \
    X(uncursed, 0, 1)                     \
    X(cursed, 0, 1)                       \
    X(enchantment_known, 0, 1)            \
    X(enchantment, INT8_MIN, INT8_MAX)    \
    X(worn, 0, 1)                         \
    X(wielded, 0, 1)                      \
    X(alternate, 0, 1)                    \
    X(quivered, 0, 1)                     \
    X(charges_known, 0, 1)                \
    X(charges, -1, INT8_MAX)              \
    X(recharges, 0, NH_RECHARGE_BITS)     \
    X(erosion, 0, NH_EROSION_BITS)        \
    X(corrosion, 0, NH_EROSION_BITS)      \
    X(erodeproof, 0, 1)                   \
    X(greased, 0, 1)                      \
    X(poisoned, 0, 1)                     \
    X(lit, 0, 1)                          \
    X(partly_used, 0, 1)                  \
    X(species_known, 0, 1)                \
    X(species, 0, NH_MONSTER_KINDS - 1)   \
    X(artifact, 0, NH_ARTIFACTS)          \
    X(contents_known, 0, 1)               \
    X(contents, 0, UINT8_MAX)             \
    X(lock_known, 0, 1)                   \
    X(locked, 0, 1)                       \
    X(unpaid, 0, 1)                       \
    X(price, 0, INT16_MAX)                \
    X(x, 0, NW_MAP_WIDTH - 1)             \
    X(y, 0, NH_ROWS - 1)                  \
    X(pile, 0, 1)                         \
    X(chosen, 0, 1)                       \
    X(word_1, 0, NW_TOKEN_IDS - 1)        \
    X(word_2, 0, NW_TOKEN_IDS - 1)        \
    X(word_3, 0, NW_TOKEN_IDS - 1)        \
    X(word_4, 0, NW_TOKEN_IDS - 1)        \
    X(word_5, 0, NW_TOKEN_IDS - 1)        \
    X(word_6, 0, NW_TOKEN_IDS - 1)

#define NW_MONSTER_COLUMNS(X)           \
    X(present, 0, 1)                    \
    X(x, 0, NW_MAP_WIDTH - 1)           \
    X(y, 0, NH_ROWS - 1)                \
    X(distance, 0, NW_MAP_WIDTH - 1)    \
    X(species_known, 0, 1)              \
    X(species, 0, NH_MONSTER_KINDS - 1) \
    X(tame, 0, 1)                       \
    X(peaceful, 0, 1)                   \
    X(in_sight, 0, 1)                   \
    X(invisible, 0, 1)                  \
    X(leashed, 0, 1)                    \
    X(holding, 0, 1)                    \
    X(trapped, 0, 1)                    \
    X(remembered, 0, 1)                 \
    X(warning, 0, NH_GLYPH_STATUE - NH_GLYPH_WARNING - 1)

#define NW_SPELL_COLUMNS(X)      \
    X(present, 0, 1)             \
    X(kind, 0, NH_LAST_SPELL)    \
    X(level, 0, 7)               \
    X(school, 0, NH_LAST_SCHOOL) \
    X(failure, 0, 100)           \
    X(retention, 0, 100)

#define NW_TRAINING_COLUMNS(X)   \
    X(level, 0, NH_GRAND_MASTER) \
    X(can_advance, 0, 1)         \
    X(needs_experience, 0, 1)    \
    X(peaked, 0, 1)

#define NW_HERO_COLUMNS(X)               \
    X(role, 0, NH_ROLES - 1)             \
    X(race, 0, NH_RACES - 1)             \
    X(gender, 0, 1)                      \
    X(alignment, 0, 2)                   \
    X(x, 0, NW_MAP_WIDTH - 1)            \
    X(y, 0, NH_ROWS - 1)                 \
    X(form, 0, NH_MONSTER_KINDS - 1)     \
    X(polymorphed, 0, 1)                 \
    X(in_shop, 0, 1)                     \
    X(engulfed, 0, 1)                    \
    X(engulfer, 0, NH_MONSTER_KINDS - 1) \
    X(held, 0, 1)                        \
    X(trapped, 0, 1)                     \
    X(underwater, 0, 1)                  \
    X(riding, 0, 1)                      \
    X(punished, 0, 1)                    \
    X(two_weapons, 0, 1)                 \
    X(wounded_legs, 0, 1)                \
    X(slippery, 0, 1)                    \
    X(on_engraving, 0, 1)                \
    X(on_elbereth, 0, 1)                 \
    X(prayers, 0, UINT8_MAX)             \
    X(last_prayer, 0, INT32_MAX)

#define X(name, ...) int16_t name;
typedef struct {
    NW_ITEM_COLUMNS(X)
} nw_item;
typedef struct {
    NW_MONSTER_COLUMNS(X)
} nw_monster;
typedef struct {
    NW_SPELL_COLUMNS(X)
} nw_spell;
#undef X

#define X(name, ...) uint8_t name;
typedef struct {
    NW_TRAINING_COLUMNS(X)
} nw_training;
#undef X

#define X(name, ...) int32_t name;
typedef struct {
    NW_HERO_COLUMNS(X)
} nw_hero;
#undef X
