/* The engine's variables and functions that we use. Include abi.h. */
#pragma once

#include "state/abi_structs.h"

/* The exported variables that we touch, as (type, symbol, dimensions). The loader places them in
 * the game's memory in this order. Describing a cell may write to the small ones only. */
#define NH_SMALL_VARIABLES(X)                         \
    X(nh_hero, u, )                                   \
    X(nh_flags, flags, )                              \
    X(nh_interface_flags, iflags, )                   \
    X(nh_context, context, )                          \
    X(nh_program_state, program_state, )              \
    X(nh_monster, youmonst, )                         \
    X(nh_special_levels, dungeon_topology, )          \
    X(nh_window_procs, windowprocs, )                 \
    X(long, moves, )                                  \
    X(nh_object *, invent, )                          \
    X(nh_object *, ublindf, )                         \
    X(nh_object *, uarm, )                            \
    X(nh_object *, uarmc, )                           \
    X(nh_object *, uarmf, )                           \
    X(nh_object *, uarmg, )                           \
    X(nh_object *, uarms, )                           \
    X(nh_object *, uball, )                           \
    X(nh_object *, uarmh, )                           \
    X(nh_object *, uarmu, )                           \
    X(nh_trap *, ftrap, )                             \
    X(nh_display *, ttyDisplay, )                     \
    X(uint8_t **, viz_array, )                        \
    X(int8_t *, viz_rmin, )                           \
    X(int8_t *, viz_rmax, )                           \
    X(int32_t, WIN_MESSAGE, )                         \
    X(int32_t, WIN_MAP, )                             \
    X(int32_t, WIN_STATUS, )                          \
    X(int32_t, n_dgns, )                              \
    X(int32_t, currentgraphics, )                     \
    X(nh_stairs, dnstair, )                           \
    X(nh_stairs, sstairs, )                           \
    X(int8_t, in_mklev, )                             \
    X(int8_t, vision_full_recalc, )                   \
    X(int8_t, xwaitingforspace, )                     \
    X(int8_t, has_strong_rngseed, )                   \
    X(nh_window *, wins, [20])                        \
    X(char, toplines, [300])                          \
    X(nh_role, urole, )                               \
    X(nh_special_level *, sp_levchn, )                \
    X(nh_dungeon, dungeons, [16])                     \
    X(nh_terminal_size, tc_gbl_data, )                \
    X(char *, fqn_prefix, [10])                       \
    X(char, plname, [32])                             \
    X(nh_monster_record, mvitals, [NH_MONSTER_KINDS]) \
    X(uint8_t, showsyms, [NH_SYMBOLS])                \
    X(nh_symbol_set, symset, [2])                     \
    X(char, mapped_menu_cmds, [NH_MENU_ALIASES + 1])  \
    X(nh_rng, rnglist, [2])

#define NH_LARGE_VARIABLES(X)                         \
    X(nh_spell, spl_book, [NH_SPELL_SLOTS])           \
    X(int8_t, lastseentyp, [NH_COLS][NH_ROWS])        \
    X(nh_level, level, )                              \
    X(nh_room, rooms, [82])                           \
    X(nh_monster_kind, mons, [NH_MONSTER_KINDS + 1])  \
    X(nh_object_kind, objects, [NH_OBJECT_KINDS + 1]) \
    X(nh_status_field, blstats, [2][23])              \
    X(char *, status_vals, [23])                      \
    X(nh_key_bindings, Cmd, )                         \
    X(nh_window_procs, tty_procs, )

/* The tables that we read as they are before any game, as (type, symbol, rows). */
#define NH_TABLES(X)                                    \
    X(nh_monster_kind, mons, NH_MONSTER_KINDS + 1)      \
    X(nh_object_kind, objects, NH_OBJECT_KINDS + 1)     \
    X(nh_object_names, obj_descr, NH_OBJECT_KINDS + 1)  \
    X(nh_class_symbol, def_monsyms, NH_MONSTER_CLASSES) \
    X(nh_class_symbol, def_oc_syms, NH_OBJECT_CLASSES)  \
    X(nh_map_symbol, defsyms, NH_MAP_SYMBOLS)

/* The functions that we call, as (result, symbol, parameters). Small integer parameters are passed
 * as int. */
#define NH_FUNCTIONS(X)                                                                \
    X(int, unixmain, (int, char **))                                                   \
    X(void, choose_windows, (const char *))                                            \
    X(int8_t, read_config_file, (const char *, int))                                   \
    X(int8_t, parseoptions, (char *, int, int))                                        \
    X(nh_data_file *, dlb_fopen, (const char *, const char *))                         \
    X(void, init_random, (void *))                                                     \
    X(int, rn2, (int))                                                                 \
    X(int, rn2_on_display_rng, (int))                                                  \
    X(void, nle_init_lgen_rng, (void))                                                 \
    X(void, nle_swap_to_lgen, (int))                                                   \
    X(void, nle_swap_to_core, (int))                                                   \
    X(void, formatkiller, (char *, unsigned, int, int))                                \
    X(int, tty_nhgetch, (void))                                                        \
    X(void, tty_player_selection, (void))                                              \
    X(void, tty_clear_nhwindow, (int))                                                 \
    X(void, tty_display_nhwindow, (int, int))                                          \
    X(void, tty_destroy_nhwindow, (int))                                               \
    X(void, tty_curs, (int, int, int))                                                 \
    X(void, tty_putstr, (int, int, const char *))                                      \
    X(void, tty_print_glyph, (int, int, int, int, int))                                \
    X(int8_t, tty_yn_function, (const char *, const char *, int))                      \
    X(void, tty_getlin, (const char *, char *))                                        \
    X(int, tty_get_ext_cmd, (void))                                                    \
    X(void, xwaitforspace, (const char *))                                             \
    X(nh_object *, getobj, (const char *, const char *))                               \
    X(int8_t, paranoid_query, (int, const char *))                                     \
    X(char *, safe_qbuf,                                                               \
      (char *, const char *, const char *, nh_object *, void *, void *, const char *)) \
    X(int, getdir, (const char *))                                                     \
    X(int, getpos, (nh_coord *, int, const char *))                                    \
    X(void, tty_status_enablefield, (int, const char *, const char *, int))            \
    X(void, tty_status_update, (int, void *, int, int, int, unsigned long *))          \
    X(int8_t, genl_message_menu, (int, int, const char *))                             \
    X(void, cmov, (int, int))                                                          \
    X(int, mapglyph, (int, int *, int *, unsigned *, int, int, unsigned))              \
    X(int, do_screen_description, (nh_coord, int, int, char *, const char **, void *)) \
    X(char *, doname, (nh_object *))                                                   \
    X(char *, doname_with_price, (nh_object *))                                        \
    X(const char *, dfeature_at, (int, int, char *))                                   \
    X(int8_t, can_reach_floor, (int))                                                  \
    X(void, discover_object, (int, int, int))                                          \
    X(void, undiscover_object, (int))                                                  \
    X(int8_t, can_pray, (int))                                                         \
    X(long, unpaid_cost, (nh_object *, int))                                           \
    X(long, get_cost_of_shop_item, (nh_object *, int *))                               \
    X(char, map_menu_cmd, (int))                                                       \
    X(int8_t, acurr, (int))                                                            \
    X(int8_t, acurrstr, (void))                                                        \
    X(long, botl_score, (void))                                                        \
    X(long, money_cnt, (nh_object *))                                                  \
    X(int, near_capacity, (void))                                                      \
    X(const char *, rank_of, (int, int, int))                                          \
    X(int, describe_level, (char *))                                                   \
    X(void, bot, (void))                                                               \
    X(void, timebot, (void))                                                           \
    X(void, newsym, (int, int))                                                        \
    X(void, newsym_force, (int, int))                                                  \
    X(void, show_glyph, (int, int, int))                                               \
    X(void, clear_glyph_buffer, (void))                                                \
    X(void, row_refresh, (int, int, int))                                              \
    X(void, flush_screen, (int))                                                       \
    X(int, glyph_at, (int, int))                                                       \
    X(int, strncmpi, (const char *, const char *, int))                                \
    X(int, mfndpos, (nh_monster *, nh_coord *, long *, long))                          \
    X(int8_t, onscary, (int, int, nh_monster *))                                       \
    X(int8_t, bad_rock, (const nh_monster_kind *, int, int))                           \
    X(int, cant_squeeze_thru, (nh_monster *))                                          \
    X(int8_t, can_fog, (nh_monster *))                                                 \
    X(void *, create_region, (void *, int))                                            \
    X(void, alter_cost, (nh_object *, long))                                           \
    X(int8_t, tended_shop, (nh_room *))                                                \
    X(void, vision_recalc, (int))                                                      \
    X(void, vision_reset, (void))                                                      \
    X(void, block_point, (int, int))                                                   \
    X(void, unblock_point, (int, int))                                                 \
    X(int8_t, any_light_source, (void))                                                \
    X(void, check_special_room, (int))                                                 \
    X(void, domove, (void))                                                            \
    X(int, movemon, (void))                                                            \
    X(void, docrt, (void))                                                             \
    X(char *, makeplural, (const char *))                                              \
    X(void, putsyms, (const char *))                                                   \
    X(int, minliquid, (nh_monster *))                                                  \
    X(void *, engr_at, (int, int))                                                     \
    X(void, set_apparxy, (nh_monster *))                                               \
    X(int8_t, should_displace, (nh_monster *, nh_coord *, long *, int, int, int))      \
    X(void, recalc_mapseen, (void))                                                    \
    X(void, init_mapseen, (nh_level_id *))                                             \
    X(void, forget_mapseen, (int))                                                     \
    X(void, remdun_mapseen, (int))

typedef int8_t nh_can_reach_function(nh_monster *, int, int, int, int);

#define X(result, name, parameters) typedef result nh_##name##_function parameters;
NH_FUNCTIONS(X)
#undef X

enum {
#define X(result, name, parameters) NH_FUNCTION_##name,
    NH_FUNCTIONS(X)
#undef X
        NH_FUNCTION_COUNT
};
