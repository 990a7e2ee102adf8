"""NLE, run live in this process with its clock pinned, and comparisons with it."""

import ctypes
import functools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import needs
import numpy as np

import nlewrap

WITHOUT_DESCRIPTIONS = tuple(key for key in nlewrap.OBSERVATION_KEYS if key != "screen_descriptions")

# NLE's library looks these up by name, and finds ours first. The hero's birthday comes straight from time(), so it
# is corrected at the first getnow(), before anything uses it. Freeing an unfinished game can abort the process.
_SHIM = """
long pinned_clock, ubirthday;
long getnow(void) { return ubirthday = pinned_clock; }
void freedynamicdata(void) {}
"""


@functools.cache
def _shim():
    needs.tool("cc")
    os.environ["TZ"] = "UTC"
    time.tzset()
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "shim.so")
        subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=_SHIM, text=True, check=True)
        return ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


def seed_nle(nethack, seeds):
    """Prepares an `nle.nethack.Nethack` so that its next reset plays the game of `seeds`."""
    ctypes.c_long.in_dll(_shim(), "pinned_clock").value = seeds.clock
    # Earlier games' scores would name this one's statues and corpses.
    Path(nethack._vardir, "record").write_bytes(b"")
    # Through the class, since the Challenge replaces this method with one that refuses.
    type(nethack).set_initial_seeds(nethack, seeds.core, seeds.disp, seeds.reseed, seeds.lgen)


class NleGame:
    """NLE's raw interface, shaped like `nlewrap.Game`."""

    def __init__(self, keys, character="@", symbol_sets=False, **settings):
        needs.nle()
        from nle.nethack import Nethack
        from nle.nethack.nethack import HACKDIR

        self.keys = tuple(keys)
        self.nethack = Nethack(self.keys, playername=f"Agent-{character}", ttyrec=None, **settings)
        if symbol_sets:  # NLE ships the file but does not install it
            shutil.copy(Path(HACKDIR, "dat", "symbols"), self.nethack._vardir)

    def reset(self, seeds, **options):
        seed_nle(self.nethack, seeds)
        return dict(zip(self.keys, self.nethack.reset(options=options or None), strict=True))

    def step(self, key):
        arrays, done = self.nethack.step(key)
        return dict(zip(self.keys, arrays, strict=True)), done

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.nethack.close()


def nle_env(task, **arguments):
    """NLE's own env class for a task such as "NetHackScore", with no wrappers."""
    needs.nle()
    from nle.env import base, tasks

    return base.NLE(**arguments) if task == "NetHack" else getattr(tasks, task)(**arguments)


def only(frame, keys):
    return {key: frame[key] for key in keys}


def assert_same_frame(ours, theirs, where=""):
    """Both must have the same keys, and under each the same shape, type and bytes."""
    assert ours.keys() == theirs.keys(), f"only one frame has {sorted(ours.keys() ^ theirs.keys())} {where}"
    for key, array in ours.items():
        expected = theirs[key]
        assert array.shape == expected.shape, f"{key} has the shape {array.shape}, not {expected.shape} {where}"
        assert array.dtype == expected.dtype, f"{key} has the type {array.dtype}, not {expected.dtype} {where}"
        if array.tobytes() != expected.tobytes():
            places = np.argwhere(array != expected)
            first = tuple(places[0].tolist())
            raise AssertionError(
                f"{key} differs {where} in {len(places)} places, first at {first}: "
                f"{array[first]} is not {expected[first]}\n{array[first[:-1]].tobytes()[:300]}\n"
                f"{expected[first[:-1]].tobytes()[:300]}"
            )


def assert_plays_like_nle(
    keys_to_press,
    seeds,
    observation_keys=WITHOUT_DESCRIPTIONS,
    descriptions="pure",
    symbol_sets=False,
    make=nlewrap.Game,
    **settings,
):
    """Compares every frame until the game ends or the keys do. Returns the number of steps."""
    steps = 0
    with (
        make(observation_keys, descriptions=descriptions, **settings) as ours,
        NleGame(observation_keys, symbol_sets=symbol_sets, **settings) as theirs,
    ):
        assert_same_frame(ours.reset(seeds), theirs.reset(seeds), "at the start")
        for steps, key in enumerate(keys_to_press, 1):
            (frame, done), (expected, expected_done) = ours.step(key), theirs.step(key)
            assert done == expected_done, f"only one game ended at step {steps}"
            if done:
                break
            assert_same_frame(frame, expected, f"at step {steps}")
    return steps
