/* A configuration: settings that the engine has accepted, and a game that has read them. */
#include <stdlib.h>

#include "game/game.h"

static bool has_drawn_no_random_number(const nw_game *game) {
    return game->rnglist[0].left == NW_COUNT(game->rnglist[0].ready) &&
           game->rnglist[1].left == game->rnglist[0].left;
}

nw_status nw_config_new(const nw_settings *settings, nw_config **config, char *message,
                        int32_t *rc_line) {
    nw_config *made = calloc(1, sizeof *made);
    if (!made)
        return nw_mapping_failure();
    made->settings = *settings;
    nw_game *trial;
    nw_status status = nw_game_new(made, &trial);
    if (status == NW_OK) {
        trial->host.stop_at_boot = true;
        nw_game_enter_any(trial);
        nw_game_start(trial, &(nw_seeds){0});
        made->wizard = trial->flags.wizard;
        made->key_layout = nw_key_layout_of(trial);
        if (trial->status != NW_GAME_PLAYING) {
            status = trial->host.bad_option ? NW_BAD_OPTION : NW_FAULT;
            strcpy(message, trial->fault);
            *rc_line = trial->config_line;
        } else if (settings->fast_paths & NW_FAST_BOOT && trial->port.waits == NW_WAITS_AT_BOOT &&
                   has_drawn_no_random_number(trial)) {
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

const nw_key_layout *nw_config_key_layout(const nw_config *config) { return &config->key_layout; }

void nw_config_free(nw_config *config) {
    if (config->booted)
        nw_release(&config->booted->shared);
    free(config);
}
