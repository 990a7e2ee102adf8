"""Arrays that the caller owns."""

import gc
import weakref

import gymnasium as gym
import numpy as np
import pytest
from oracle import assert_same_frame
from random_play import random_keys

import nlewrap

KEYS = ("glyphs", "blstats", "chars", "colors")


def make(keys=KEYS, **arguments):
    return gym.make("nlewrap/NetHackScore-v0", observation_keys=keys, max_episode_steps=10**6, **arguments)


def test_registered_arrays_hold_every_frame_through_resets():
    env, reference = make(nlewrap.OBSERVATION_KEYS), make(nlewrap.OBSERVATION_KEYS)
    rows = nlewrap.allocate(nlewrap.OBSERVATION_KEYS, 3)
    for array in rows.values():
        array.fill(99)
    buffers = {key: array[1] for key, array in rows.items()}
    frame, _ = env.reset(seed=0, options={"buffers": buffers})
    expected, _ = reference.reset(seed=0)
    for step, action in enumerate(random_keys(0, 3000, range(23))):
        assert all(frame[key] is buffers[key] for key in buffers)
        assert_same_frame(frame, expected, f"at step {step}")
        (frame, _, terminated, *_), (expected, *_) = env.step(action), reference.step(action)
        if terminated or step == 50:
            assert_same_frame(frame, expected, "at the end")
            (frame, _), (expected, _) = env.reset(), reference.reset()
    assert all((array[[0, 2]] == 99).all() for array in rows.values())


def test_arrays_stay_alive_until_others_replace_them():
    env, buffers = make(), nlewrap.allocate(KEYS)
    env.reset(seed=0, options={"buffers": buffers})
    first = weakref.ref(buffers["glyphs"])
    buffers.clear()
    gc.collect()
    assert env.reset(seed=0)[0]["glyphs"] is first()
    old, contents = first(), first().tobytes()
    env.reset(seed=1, options={"buffers": nlewrap.allocate(KEYS)})
    env.step(1)
    assert old.tobytes() == contents
    del old
    assert first() is None


def test_only_what_changed_is_written():
    env, buffers = make(), nlewrap.allocate(KEYS)
    env.reset(seed=0, options={"buffers": buffers})
    buffers["glyphs"][0, 0] = 1234
    env.step(22)
    assert buffers["glyphs"][0, 0] == 1234


def test_without_copying_the_envs_own_arrays_are_reused():
    env = make(copy=False)
    assert env.reset(seed=0)[0]["glyphs"] is env.step(1)[0]["glyphs"] is env.reset()[0]["glyphs"]


def test_a_game_takes_buffers():
    game, buffers = nlewrap.Game(KEYS, "val-dwa-law-fem"), nlewrap.allocate(KEYS)
    assert game.reset(nlewrap.Seeds(1, 2), buffers)["glyphs"] is game.step(32)[0]["glyphs"] is buffers["glyphs"]
    assert buffers["blstats"].any()


def read_only(array):
    array.flags.writeable = False
    return array


SPOILERS = {
    "missing": ("glyphs", lambda buffers: buffers.pop("glyphs") is None or {}),
    "extra": ("message", lambda buffers: nlewrap.allocate(["message"])),
    "list": ("blstats", lambda buffers: {"blstats": [0] * 27}),
    "shape": ("glyphs", lambda buffers: {"glyphs": buffers["glyphs"].ravel()}),
    "dtype": ("glyphs", lambda buffers: {"glyphs": buffers["glyphs"].astype(np.uint16)}),
    "byte order": ("glyphs", lambda buffers: {"glyphs": buffers["glyphs"].astype(">i2")}),
    "strided": ("blstats", lambda buffers: {"blstats": np.zeros(54, np.int64)[::2]}),
    "transposed": ("glyphs", lambda buffers: {"glyphs": np.asfortranarray(buffers["glyphs"])}),
    "read-only": ("chars", lambda buffers: {"chars": read_only(buffers["chars"])}),
    "misaligned": ("blstats", lambda buffers: {"blstats": np.zeros(27 * 8 + 1, np.uint8)[1:].view(np.int64)}),
    "overlapping": ("colors", lambda buffers: {"colors": buffers["chars"]}),
}


@pytest.mark.parametrize(("key", "spoil"), SPOILERS.values(), ids=SPOILERS)
def test_a_bad_array_is_named_and_the_episode_goes_on(key, spoil):
    env, reference, buffers = make(), make(), nlewrap.allocate(KEYS)
    env.reset(seed=0), reference.reset(seed=0)
    buffers.update(spoil(buffers))
    with pytest.raises((ValueError, TypeError), match=key):
        env.reset(seed=9, options={"buffers": buffers})
    assert_same_frame(env.step(1)[0], reference.step(1)[0])
    assert env.reset()[1] == reference.reset()[1]


class Tensor:
    """Shares its memory only through DLPack, as PyTorch's do."""

    def __init__(self, array):
        self.shape, self.__dlpack__, self.__dlpack_device__ = array.shape, array.__dlpack__, array.__dlpack_device__


class Interfaced:
    def __init__(self, array):
        self.shape, self.__array_interface__ = array.shape, array.__array_interface__


class OldTensor(Tensor):
    """Its DLPack is from before that could say whether memory may be written."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__, self._array = lambda stream=None: array.__dlpack__(), array

    def __array__(self, dtype=None, copy=None):
        return self._array


@pytest.mark.parametrize("kind", [Tensor, OldTensor, Interfaced])
def test_other_libraries_arrays_are_written_in_place(kind):
    arrays, game = nlewrap.allocate(["glyphs", "chars"]), nlewrap.Game(["glyphs"])
    game.reset(nlewrap.Seeds(1, 2), buffers={"glyphs": kind(arrays["glyphs"])})
    game.step(ord("l"))
    game.observe("chars", out=kind(arrays["chars"]))
    assert all(np.array_equal(arrays[key], array) for key, array in game.observe("glyphs", "chars").items())
    with pytest.raises(ValueError, match="strided"):
        game.observe("chars", out=kind(np.zeros((79, 21), np.uint8).T))
