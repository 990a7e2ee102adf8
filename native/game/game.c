#include "game/game.h"

#include <sys/mman.h>

#include "base/address.h"
#include "base/context.h"
#include "base/limits.h"
#include "engine/fault.h"
#include "engine/heap.h"
#include "engine/run.h"
#include "engine/signals.h"
#include "engine/watchdog.h"
#include "observe/terminal.h"
#include "observe/ttyrec.h"

/* ---- Slots and lanes ---- */

nw_status nw_game_new(const nw_config *config, nw_game **game) {
    if (!nw_watchdog_start())
        return nw_is_at_address_limit() ? NW_ADDRESS_LIMIT : NW_NO_THREADS;
    nw_lane *lane = nw_thread_lane();
    char *slot = lane ? nw_region_map(NW_GUARD_SIZE, NW_REGION_SIZE) : NULL;
    if (!slot)
        return nw_mapping_failure();
    /* Where huge pages are the default, one would take several times the memory that a game uses.
     */
    madvise(slot + NW_GUARD_SIZE, NW_REGION_SIZE - NW_GUARD_SIZE, MADV_NOHUGEPAGE);
    *game = (nw_game *)(slot + NW_STACK_TOP);
    (*game)->host = (nw_host){.config = config, .wizkit = ""};
    nw_lane_assign(*game, lane);
    return NW_OK;
}

void nw_game_free(nw_game *game) {
    nw_game_enter(game, game->host.lane);
    nw_game_clear(game);
    nw_game_leave(game);
    nw_lane_assign(game, NULL);
    nw_ttyrec_drop(game);
    nw_region_unmap(nw_slot_of(game), NW_GUARD_SIZE, NW_REGION_SIZE);
}

/* Only the thread that has the game can make it resident, so one that is not resident stays so. */
static void vacate_lane(nw_game *game) {
    nw_lane *lane = game->host.lane;
    if (lane->resident == game) {
        pthread_mutex_lock(&lane->lock);
        nw_lane_evict(game);
        pthread_mutex_unlock(&lane->lock);
    }
}

void nw_game_enter(nw_game *game, nw_lane *lane) {
    if (NW_UNLIKELY(game->host.lane != lane)) {
        vacate_lane(game);
        nw_game_rebase(game, lane);
    }
    pthread_mutex_lock(&lane->lock);
}

void nw_game_enter_to_replace(nw_game *game, nw_lane *lane) {
    game->status = NW_GAME_EMPTY;
    nw_game_enter(game, lane);
}

void nw_game_enter_any(nw_game *game) {
    if (NW_UNLIKELY(pthread_mutex_trylock(&game->host.lane->lock))) {
        nw_lane *own = nw_thread_lane();
        nw_game_enter(game, own ? own : game->host.lane);
    }
}

void nw_game_leave(nw_game *game) { pthread_mutex_unlock(&game->host.lane->lock); }

/* The commands are rows of one table, which each game has at an address of its own. */
nw_key_layout nw_key_layout_of(const nw_game *game) {
    nw_key_layout layout = {0};
    const char *const *rows = game->Cmd.commands, *first = NULL;
    for (size_t key = 0; key < NW_COUNT(layout.commands); key++)
        if (rows[key] && (!first || rows[key] < first))
            first = rows[key];
    for (size_t key = 0; key < NW_COUNT(layout.commands); key++)
        layout.commands[key] = rows[key] ? (uint32_t)(rows[key] - first + 1) : 0;
    memcpy(layout.steps, game->Cmd.steps, sizeof layout.steps);
    return layout;
}

/* ---- Starting ---- */

static void set_seeds(nw_game *game, const nw_seeds *seeds) {
    nh_seed_settings *settings = &game->seeds;
    settings->core = seeds->core;
    settings->disp = seeds->disp;
    settings->reseed = seeds->reseed;
    settings->given = true;
    settings->lgen = seeds->has_lgen ? seeds->lgen : 0;
    settings->lgen_given = seeds->has_lgen;
}

static void set_clock(nw_game *game, const nw_seeds *seeds) {
    game->clock = seeds->clock;
    game->seeds.fix_moon_phase = game->seeds.moon_seed_given =
        game->host.config->settings.fix_moon_phase;
    game->seeds.moon_seed = seeds->core + 1;
}

static void seed_generators(nw_game *game, void *unused) {
    (void)unused;
    NH(game, init_random)(NH(game, rn2));
    NH(game, init_random)(NH(game, rn2_on_display_rng));
    nw_seed_level_rngs(game);
}

static void run_engine(void *unused) {
    (void)unused;
    nw_game *game = nw_current();
    nw_seed_level_rngs(game);
    NH(game, unixmain)(1, (char *[]){"nethack", NULL});
    nw_fault("its main function returned");
}

static void boot(nw_game *game, const nw_seeds *seeds) {
    const nw_settings *settings = &game->host.config->settings;
    nw_game_clear(game);
    game->code = game->host.lane->code;
    game->status = NW_GAME_PLAYING;
    game->fast_paths = settings->fast_paths;
    game->terminal_on = settings->terminal;
    game->silent = !settings->terminal && settings->fast_paths & NW_FAST_SILENCE;
    game->spawn_monsters = settings->spawn_monsters;
    nw_lane_start_statics(game);
    nw_library_start_variables(game);
    game->tc_gbl_data.rows = NW_TERMINAL_ROWS;
    game->tc_gbl_data.columns = NW_TERMINAL_COLS;
    for (size_t i = 0; i < NW_COUNT(game->fqn_prefix); i++)
        game->fqn_prefix[i] = "/";
    if (settings->nle_descriptions)
        game->frame.nle_descriptions = nw_heap_reserve(game, NW_MAP_CELLS * NW_TEXT_SIZE);
    if (settings->terminal)
        nw_terminal_start(game);
    set_seeds(game, seeds);
    set_clock(game, seeds);
    game->stack_pointer = nw_context_new(game, run_engine, NULL);
    nw_resume(game);
}

/* After a fault nothing in the lane can be trusted, and the next game must not inherit it. */
static void clean_up_after_fault(nw_game *game) {
    if (NW_UNLIKELY(game->status == NW_GAME_FAULTED))
        nw_lane_drop(game);
}

void nw_game_start(nw_game *game, const nw_seeds *seeds) {
    const nw_image *booted = game->host.config->booted;
    nw_signals_renew();
    game->host.bad_option = false;
    game->host.changes.everything = true;
    if (booted && !game->host.ttyrec) { /* a ttyrec needs what the engine prints as it boots */
        nw_image_restore(game, booted);
        set_clock(game, seeds);
        nw_game_reseed(game, seeds);
        nw_resume(game);
    } else {
        boot(game, seeds);
    }
    clean_up_after_fault(game);
}

void nw_game_take_over(nw_game *game, const nw_image *image, const nw_seeds *seeds) {
    const nw_config *config = game->host.config;
    nw_signals_renew();
    game->host.bad_option = false;
    nw_image_restore(game, image);
    game->spawn_monsters = config->settings.spawn_monsters;
    game->flags.wizard = config->wizard;
    if (!config->settings.nle_descriptions)
        game->frame.nle_descriptions = NULL;
    nw_game_reseed(game, seeds);
}

void nw_game_reseed(nw_game *game, const nw_seeds *seeds) {
    set_seeds(game, seeds);
    nw_call(game, seed_generators, NULL);
}

/* ---- Playing ---- */

/* The frames after the first of a game's end are menus and a tombstone. The game plays on through
 * them, as NLE's does, and comes back to this image when it is over. */
static void keep_last_frame(nw_game *game) {
    nw_image *image = nw_image_capture(game);
    game->shared[NW_SHARED_LAST_FRAME] = image ? &image->shared : NULL;
}

void nw_game_press(nw_game *game, int key) {
    if (NW_UNLIKELY(game->status != NW_GAME_PLAYING))
        return;
    if (NW_UNLIKELY(game->host.ttyrec))
        nw_ttyrec_add_key(game, key);
    /* Picking a position describes the cells on the way, which marks objects as seen. */
    if (!game->question || game->question->kind == NW_ASKS_FOR_POSITION)
        game->host.changes.play_went_on = true;
    for (size_t at = 0;
         game->host.known && game->host.changes.play_went_on && at < offsetof(nw_known, terrain);
         at += NW_CACHE_LINE)
        __builtin_prefetch((const char *)game->host.known + at, 1, 2); /* while the engine runs */
    if (NW_UNLIKELY(game->host.key_log) && game->host.keys_pressed < game->host.key_log_room)
        game->host.key_log[game->host.keys_pressed] = (uint8_t)key;
    game->host.keys_pressed++;
    game->host.key = key;
    nw_resume(game);
    if (NW_UNLIKELY(game->program_state.game_over) && game->status == NW_GAME_PLAYING) {
        if (game->frame.in_play && !game->shared[NW_SHARED_LAST_FRAME])
            keep_last_frame(game);
        if (game->port.waits == NW_WAITS_AT_LAST_FRAME)
            nw_resume(game);
    }
    clean_up_after_fault(game);
}

void nw_game_fail(nw_game *game, const char *reason) {
    game->status = NW_GAME_FAULTED;
    strcpy(game->fault, reason);
}

/* The last frame of play and the ending trade places in the one slot. */
const nw_image *nw_game_ending(const nw_game *game) {
    const nw_image *other = (const nw_image *)game->shared[NW_SHARED_LAST_FRAME];
    return other && nw_image_state(other)->status == NW_GAME_ENDED ? other : NULL;
}

void nw_game_conclude(nw_game *game) {
    const nw_image *last_frame = (const nw_image *)game->shared[NW_SHARED_LAST_FRAME];
    if (game->status != NW_GAME_ENDED || !last_frame || nw_game_ending(game))
        return;
    nw_ending ending = game->ending;
    game->shared[NW_SHARED_LAST_FRAME] = NULL;
    nw_image *after_tombstone = nw_image_capture(game);
    nw_image_restore(game, last_frame);
    nw_release((nw_shared *)&last_frame->shared);
    game->shared[NW_SHARED_LAST_FRAME] = after_tombstone ? &after_tombstone->shared : NULL;
    game->ending = ending;
    game->status = NW_GAME_ENDED;
    game->host.changes.everything = true;
}
