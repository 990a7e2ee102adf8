/* The frame that NLE ends an episode on. */
#pragma once

#include "env/env.h"

/* The game must be entered, and stays as it was. Returns false if there is no memory. */
bool nw_env_show_ending(nw_env *env, const nw_arrays *arrays);
