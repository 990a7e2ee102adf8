#include "game.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "engine/address.h"
#include "engine/context.h"
#include "engine/guard.h"
#include "engine/options.h"
#include "engine/repairs.h"
#include "engine/system.h"
#include "observe/tape.h"
#include "observe/terminal.h"

/* ---- Loading ---- */

static void on_ending(int how) {
    nw_game *game = nw_current();
    game->ending.how = how;
    NH(game, formatkiller)(game->ending.killer, sizeof game->ending.killer, how, false);
}

static void on_exit_call(int status) {
    nw_game *game = nw_current();
    if (status)
        nw_fault("it exited with status %d", status);
    if (game->host.tape)
        nw_tape_ending(game);
    game->status = NW_GAME_ENDED;
    nw_yield(game);
}

/* The game's memory goes all at once, so the engine need not free it piece by piece. */
static void skip_freeing(void) {}

static const nw_binding game_bindings[] = {
    {"nle_done", on_ending}, {"nethack_exit", on_exit_call}, {"freedynamicdata", skip_freeing}, {0},
};

const char *nw_load(const void *library, size_t library_size, const void *archive, size_t archive_size) {
    static const nw_binding *const binding_lists[] = {
        nw_heap_bindings, nw_file_bindings, nw_system_bindings, nw_option_bindings, nw_lane_bindings,
        nw_port_bindings, nw_terminal_bindings, nw_status_line_bindings, nw_glyph_buffer_bindings,
        nw_overview_bindings, nw_monster_path_bindings, nw_text_bindings, nw_repair_bindings, game_bindings, NULL,
    };
    if (nw_library.archive)
        return NULL;
    const char *problem = nw_library_load(library, library_size, binding_lists);
    if (problem)
        return problem;
    char *kept = malloc(archive_size);
    if (!kept || !nw_system_start())
        return "out of memory";
    nw_library.archive = memcpy(kept, archive, archive_size);
    nw_library.archive_size = archive_size;
    nw_guard_start();
    return NULL;
}

const char *nw_processor(void) { return NH_PROCESSOR; }
uint64_t nw_fingerprint(void) { return NH_FINGERPRINT; }

/* ---- Slots and lanes ---- */

nw_status nw_game_new(const nw_config *config, nw_game **game) {
    nw_lane *lane = nw_thread_lane();
    char *slot = lane ? nw_region_map(NW_GUARD_SIZE, NW_REGION_SIZE) : NULL;
    if (!slot)
        return NW_NO_ADDRESSES;
    /* Where huge pages are the default, one would take several times the memory that a game uses. */
    madvise(slot + NW_GUARD_SIZE, NW_REGION_SIZE - NW_GUARD_SIZE, MADV_NOHUGEPAGE);
    *game = (nw_game *)(slot + NW_STACK_TOP);
    (*game)->host = (nw_host){.lane = lane, .config = config, .wizkit = ""};
    return NW_OK;
}

void nw_game_free(nw_game *game) {
    nw_game_enter(game, game->host.lane);
    nw_game_clear(game);
    nw_game_leave(game);
    nw_tape_drop(game);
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
    game->seeds.fix_moon_phase = game->seeds.moon_seed_given = game->host.config->settings.fix_moon_phase;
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
    nw_guard_renew();
    game->host.bad_option = false;
    game->host.changes.everything = true;
    if (booted && !game->host.tape) { /* a tape needs what the engine prints as it boots */
        nw_image_restore(game, booted);
        set_clock(game, seeds);
        nw_game_reseed(game, seeds);
        nw_resume(game);
    } else {
        boot(game, seeds);
    }
    clean_up_after_fault(game);
}

void nw_game_reseed(nw_game *game, const nw_seeds *seeds) {
    set_seeds(game, seeds);
    nw_call(game, seed_generators, NULL);
}

/* ---- Playing ---- */

/* The frames after the first of a game's end are menus and a tombstone. The game plays on through them, as
 * NLE's does, and comes back to this image when it is over. */
static void keep_last_frame(nw_game *game) {
    nw_image *image = nw_image_capture(game);
    game->shared[NW_SHARED_LAST_FRAME] = image ? &image->shared : NULL;
}

void nw_game_press(nw_game *game, int key) {
    if (NW_UNLIKELY(game->status != NW_GAME_PLAYING))
        return;
    if (NW_UNLIKELY(game->host.tape))
        nw_tape_key(game, key);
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

void nw_game_conclude(nw_game *game) {
    const nw_image *last_frame = (const nw_image *)game->shared[NW_SHARED_LAST_FRAME];
    if (game->status != NW_GAME_ENDED || !last_frame)
        return;
    nw_ending ending = game->ending;
    nw_image_restore(game, last_frame);
    game->ending = ending;
    game->status = NW_GAME_ENDED;
    game->host.changes.everything = true;
}

/* ---- Configurations ---- */

static bool has_drawn_no_random_number(const nw_game *game) {
    return game->rnglist[0].left == NW_COUNT(game->rnglist[0].ready) && game->rnglist[1].left == game->rnglist[0].left;
}

nw_status nw_config_new(const nw_settings *settings, nw_config **config, char *message, int32_t *rc_line) {
    nw_config *made = calloc(1, sizeof *made);
    if (!made)
        return NW_NO_MEMORY;
    made->settings = *settings;
    nw_game *trial;
    nw_status status = nw_game_new(made, &trial);
    if (status == NW_OK) {
        trial->host.stop_at_boot = true;
        nw_game_enter_any(trial);
        nw_game_start(trial, &(nw_seeds){0});
        if (trial->status != NW_GAME_PLAYING) {
            status = trial->host.bad_option ? NW_BAD_OPTION : NW_FAULT;
            strcpy(message, trial->fault);
            *rc_line = trial->config_line;
        } else if (settings->fast_paths & NW_FAST_BOOT && trial->port.waits == NW_WAITS_AT_BOOT && has_drawn_no_random_number(trial)) {
            made->booted = nw_image_capture(trial);
        }
        nw_game_leave(trial);
        nw_game_free(trial);
    }
    if (status == NW_OK)
        *config = made;
    else
        free(made);
    return status;
}

void nw_config_free(nw_config *config) {
    if (config->booted)
        nw_release(&config->booted->shared);
    free(config);
}
