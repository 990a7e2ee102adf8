/* Loading the engine, with the list of everything that we bind in it. */
#include <stdlib.h>

#include "engine/fault.h"
#include "engine/foresight.h"
#include "engine/heap.h"
#include "engine/lane.h"
#include "engine/run.h"
#include "fastpaths/bindings.h"
#include "host/files.h"
#include "host/options.h"
#include "host/patterns.h"
#include "host/repairs.h"
#include "host/system.h"
#include "knowledge/items.h"
#include "observe/deeds.h"
#include "observe/level_on_show.h"
#include "observe/record.h"
#include "observe/terminal.h"
#include "observe/ttyrec.h"
#include "observe/window_port.h"

static void on_ending(int how) { nw_record_cause(nw_current(), how); }

static void on_exit_call(int status) {
    nw_game *game = nw_current();
    if (status)
        nw_fault("it exited with status %d", status);
    nw_record_ending(game);
    if (game->host.ttyrec)
        nw_ttyrec_add_ending(game);
    game->status = NW_GAME_ENDED;
    nw_yield(game);
}

/* The game's memory goes all at once, so the engine need not free it piece by piece. */
static void skip_freeing(void) {}

static const nw_binding game_bindings[] = {
    {"nle_done", on_ending},
    {"nethack_exit", on_exit_call},
    {"freedynamicdata", skip_freeing},
    {0},
};

const char *nw_load(const void *library, size_t library_size, const void *archive,
                    size_t archive_size) {
    static const nw_binding *const binding_lists[] = {
        nw_heap_bindings,        nw_file_bindings,
        nw_system_bindings,      nw_option_bindings,
        nw_pattern_bindings,     nw_lane_bindings,
        nw_port_bindings,        nw_terminal_bindings,
        nw_status_line_bindings, nw_glyph_buffer_bindings,
        nw_overview_bindings,    nw_monster_path_bindings,
        nw_text_bindings,        nw_repair_bindings,
        nw_vision_bindings,      nw_plural_bindings,
        nw_printing_bindings,    nw_monster_check_bindings,
        nw_dice_bindings,        nw_level_on_show_bindings,
        nw_deed_bindings,        nw_foresight_bindings,
        game_bindings,           NULL,
    };
    if (nw_library.archive)
        return NULL;
    const char *problem = nw_library_load(library, library_size, binding_lists);
    if (problem)
        return problem;
    char *kept = malloc(archive_size);
    if (!kept || !nw_system_start())
        return nw_library_shortage();
    nw_library.archive = memcpy(kept, archive, archive_size);
    nw_library.archive_size = archive_size;
    nw_prepare_items();
    nw_prepare_process();
    return NULL;
}

const char *nw_processor(void) { return NH_PROCESSOR; }
uint64_t nw_fingerprint(void) { return NH_FINGERPRINT; }
