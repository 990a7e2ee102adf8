"""All that the tests and benchmarks use of nlewrap's private names, so that a change there is followed here alone.

A `game` is a `Game` or an env, wrapped or not. With `env_id` it is that env of a vector env.
"""

import contextlib
import dataclasses
import functools
from unittest import mock

from nlewrap import _native, _registration
from nlewrap._core import core
from nlewrap._core import prompts as prompt
from nlewrap._core.playback import checkpoints, player
from nlewrap._core.replays import replay_file
from nlewrap._core.replays.replay_folder import ReplayFolder as ReplayFolder
from nlewrap._core.settings import config, task
from nlewrap._gamedata import characters as characters
from nlewrap._gamedata import status, tile_numbers
from nlewrap._native import check, ffi, lib
from nlewrap._util import host as host
from nlewrap.cli import _mature, _play, _timeline, _ttyrec, _workloads
from nlewrap.env import _starts
from nlewrap.rollouts import _envs, _joining
from nlewrap.views import _screen, _tiles

ENGINE_FOLDER = _native.ENGINE_FOLDER
FAST_PATHS = config.FAST_PATHS  # the bits of each name that NLEWRAP_PLAIN takes
TASK_CLASSES = _registration.TASKS  # by name, such as "NetHackScore"
task_of = _registration.task_of
TILE_FILES = tile_numbers.TILE_FILES

# Private modules and names that have tests of their own.
play_command = _play
screen = _screen
tiles = _tiles
workloads, mature_games = _workloads, _mature
Timeline = _timeline.Timeline
ttyrec_viewer = _ttyrec
joining = _joining
make_envs = _envs.make_envs
strength_text = status.strength


def _core(game, env_id=None):
    game = getattr(game, "unwrapped", game)
    return game._core if env_id is None else game._pool.cores[env_id]


def draw_streams_with(draw):
    """From now on `draw()` gives each new game its stream of seeds, unless it returns None."""
    make = core.Core.__init__

    def make_and_draw(self, *args, **kwargs):
        make(self, *args, **kwargs)
        if (stream := draw()) is not None:
            self.carry_over(stream=stream)

    core.Core.__init__ = make_and_draw


def inject(game, kind, env_id=None):
    """Makes the game fail on its next key.

    `kind` is "segfault", "abort", "exit", "stack_overflow", "full_heap" or "endless_loop". On a level with two
    shopkeepers it can also be "second_bill", "lost_shopkeeper" or "repaired_shops".
    """
    lib.nw_env_inject(_core(game, env_id).handle, getattr(lib, f"NW_INJECT_{kind.upper()}"))


def fail_starts(game, count, env_id=None):
    """Makes the next `count` new games fail as they start."""
    lib.nw_env_fail_starts(_core(game, env_id).handle, count)


def address_of_env(game):
    return _native.address_of(_core(game).handle)


def memory_hash(game, env_id=None):
    return lib.nw_env_memory_hash(_core(game, env_id).handle)


def move_to_lane(game, lane, env_id=None):
    """Moves the game to another copy of the engine, as happens when another thread steps it."""
    check(lib.nw_env_move_to_lane(_core(game, env_id).handle, lane))


def has_ended(game):
    return bool(_core(game).result.terminated)


def fast_paths(game):
    """The bits of the fast paths that the game was given."""
    return _core(game).setup.config.fast_paths


def paths_taken(game):
    """The names of the native fast paths that have done work for the game."""
    bits = lib.nw_env_paths_taken(_core(game).handle)
    return {name for name, bit in FAST_PATHS.items() if bits & bit == bit}


def set_time_limit(seconds):
    """Sets the processor time after which a key counts as an endless loop. Returns the old limit."""
    return lib.nw_set_time_limit(seconds)


@contextlib.contextmanager
def time_limit(seconds):
    before = set_time_limit(seconds)
    try:
        yield
    finally:
        set_time_limit(before)


def snapshot_size(snapshot):
    """In bytes, without the levels that the hero has left."""
    return snapshot._saved.size(with_levels=False)


def in_flight(envs):
    return envs.unwrapped._pool.state.in_flight


def read_memory(address, size):
    return bytes(ffi.buffer(ffi.cast("char *", address), size))


def pipe_keys(monkeypatch, keys):
    """Makes the play command read these keys."""
    monkeypatch.setattr(_play, "_piped_keys", lambda: iter(keys))


def bench_with_same_step_resets(monkeypatch):
    monkeypatch.setattr(_workloads, "_make_vec", functools.partial(_workloads._make_vec, autoreset_mode="SameStep"))


def limit_replays(monkeypatch, keys=replay_file.MAX_KEYS, lineage=replay_file.MAX_LINEAGE_SIZE):
    monkeypatch.setattr(replay_file, "MAX_KEYS", keys)
    monkeypatch.setattr(_starts, "MAX_LINEAGE_SIZE", lineage)


def timeline_frame(timeline):
    return timeline.core.frame()


def timeline_faulted(timeline):
    return timeline.core.result.faulted


def prompt_cache():
    return prompt._parse_prompt


def turn_off_prompt_cache(monkeypatch):
    monkeypatch.setattr(prompt, "_parse_prompt", prompt._parse_prompt.__wrapped__)


def settings_and_stored_settings():
    """The names of a game's and a task's settings, and the names that a replay stores or leaves out on purpose."""
    settings = [{field.name for field in dataclasses.fields(kind)} for kind in (config.Config, task.Task)]
    return settings, [{*replay_file.GAME_FACTS, "fast_paths"}, {*replay_file.TASK_FACTS, "name"}]


def collector_envs(collector):
    return collector._envs


@contextlib.contextmanager
def keys_replayed():
    """Forgets the checkpoints, and gives a list that gets the length of each run of keys that is played again."""
    runs, press = [], player.Player._press_keys_up_to

    def counted(self, end):
        before = self.position
        press(self, end)
        runs.append(self.position - before)

    checkpoints._kept.clear()
    with mock.patch.object(player.Player, "_press_keys_up_to", counted):
        yield runs
