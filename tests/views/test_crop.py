"""The native crop against NumPy's padding and slicing."""

import io
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from random_play import ESCAPE, TO_FIRST_TURN, go_to_level, press

import nlewrap
from nlewrap.views.crop import BLANKS, CropObservation, VectorCropObservation, crop
from nlewrap.views.language import LanguageWrapper, VectorLanguageWrapper
from nlewrap.views.text import text_view

ID = "nlewrap/NetHackScore-v0"
KEYS = ("glyphs", "chars", "blstats")


def plain_crop(cells, stats, height, width, fill):
    top, left = stats[1] + 300 - height // 2, stats[0] + 300 - width // 2
    return np.pad(cells, 300, constant_values=fill)[top : top + height, left : left + width]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([(), (0,), (3,), (2, 2)]),
    st.sampled_from([np.uint8, np.int16, np.float32, np.int64]),
    st.tuples(st.integers(1, 50), st.integers(1, 170)),
    st.integers(0, 100),
)
def test_equals_padding_and_slicing(batch, dtype, size, seed):
    random = np.random.default_rng(seed)
    maps, stats = (
        random.integers(100, size=(*batch, 79, 21)).astype(dtype).swapaxes(-1, -2),
        np.zeros((*batch, 27), int),
    )
    stats[..., 0], stats[..., 1] = random.integers(-9, 90, batch), random.integers(-9, 30, batch)
    out = np.empty(batch + size, dtype)
    assert crop(maps, stats, size, fill=seed, out=out) is out
    for index in np.ndindex(batch):
        np.testing.assert_array_equal(out[index], plain_crop(maps[index], stats[index], *size, seed), strict=True)


@pytest.mark.parametrize("level", [1, "medusa", "rogue", "juiblex", "valley", "water"])
def test_by_default_each_map_is_padded_as_unseen(level):
    game = nlewrap.Game((*BLANKS, "blstats"), character="val-dwa-law-fem", wizard=True)
    game.reset(nlewrap.Seeds(1, 1))
    way = b"\x16?\r:*" + level.encode() + b"*\r" + ESCAPE * 9 if level == "water" else go_to_level(level)
    obs = press(game, TO_FIRST_TURN + way + b"\x06" + ESCAPE)
    assert (obs["blstats"][nlewrap.nethack.NLE_BL_DEPTH] == 1) == (level == 1)
    for key, blank in BLANKS.items():
        padded = np.stack([obs[key] * 0, obs[key]]).astype(np.int64)  # as a batch of steps can be
        assert crop(obs[key], obs["blstats"], 43)[0, 0] == blank
        assert crop(padded, np.stack([obs["blstats"]] * 2), 43)[1, 0, 0] == blank


@pytest.mark.parametrize("far", [-(2**63), 2**63 - 1])
def test_a_position_far_off_the_map(far):
    assert (crop(np.zeros((21, 79), np.int16), np.full(27, far), fill=7) == 7).all()


def test_bad_arguments():
    maps, stats = nlewrap.allocate(("glyphs", "blstats"), 2).values()
    for name, arguments in [
        ("maps", {"maps": maps[:, :5]}),
        ("maps", {"maps": maps.astype(object)}),
        ("blstats", {"blstats": stats[0]}),
        ("blstats", {"blstats": stats / 2}),
        ("size", {"size": 0}),
        ("size", {"size": (3, 3, 3)}),
        ("size", {"size": itertools.count(1)}),
        ("size", {"size": {3, 5}}),
        ("maps", {"maps": np.broadcast_to(0, (10**6, 10**6))}),
        ("out", {"out": np.zeros((2, 9, 9), np.uint8)}),
        ("strided", {"out": np.zeros((2, 9, 18), np.int16)[..., ::2]}),
        ("overlaps", {"out": maps, "size": (21, 79)}),
    ]:
        with pytest.raises(ValueError, match=name):
            crop(**{"maps": maps, "blstats": stats} | arguments)
    with pytest.raises(ValueError, match="batch has more"):
        nlewrap.allocate(KEYS, itertools.repeat(1))
    with pytest.raises(ValueError, match="'blstats' in observation_keys"):
        CropObservation(gym.make(ID, observation_keys=("glyphs",)))
    with pytest.raises(ValueError, match="map keys"):
        CropObservation(gym.make(ID, observation_keys=KEYS), keys=("message",))


def assert_cropped(observation, height, width):
    for key in ("glyphs", "chars"):
        expected = plain_crop(observation[key], observation["blstats"], height, width, BLANKS[key])
        np.testing.assert_array_equal(observation[f"{key}_crop"], expected, strict=True)


def test_wrapper():
    env = CropObservation(gym.make(ID, observation_keys=KEYS), (25, 9))
    for observation in (env.reset(seed=0)[0], env.step(1)[0], gym.make(env.spec).reset(seed=1)[0]):
        assert observation in env.observation_space
        assert observation["chars_crop"][12, 4] == ord("@")
        assert_cropped(observation, 25, 9)


def test_vector_wrapper_crops_final_and_received_frames():
    arguments = {"observation_keys": KEYS, "autoreset_mode": AutoresetMode.SAME_STEP, "max_episode_steps": 1}
    envs = VectorCropObservation(gym.make_vec(ID, 3, batch_size=2, **arguments))
    assert envs.reset(seed=0)[0] in envs.observation_space
    observation, *_, info = envs.step([1, 2, 3])
    for row in range(3):
        assert_cropped({key: array[row] for key, array in observation.items()}, 9, 9)
        assert_cropped(info["final_obs"][row], 9, 9)
        assert info["final_obs"][row] in envs.single_observation_space
    envs.async_reset(seed=0)
    envs.send([1, 1], envs.recv()[4]["env_id"])
    assert envs.recv()[0]["chars_crop"][:, 4, 4].tobytes() == b"@@"


def test_vector_wrapper_with_numeric_infos():
    arguments = {"observation_keys": KEYS, "autoreset_mode": AutoresetMode.SAME_STEP, "max_episode_steps": 2}
    envs = VectorCropObservation(gym.make_vec(ID, 2, infos="numeric", **arguments), (43, 9))
    envs.reset(seed=0)
    assert not envs.step([1, 2])[4]["final_obs"]["glyphs_crop"].any()
    finals = envs.step([1, 2])[4]["final_obs"]
    for row in range(2):
        assert_cropped({key: array[row] for key, array in finals.items()}, 43, 9)


def test_wrapper_with_minihacks_shorter_blstats():
    env = gym.make("nlewrap/MiniHack-Room-5x5-v0", observation_keys=KEYS, include_alignment_blstats=False)
    assert_cropped(CropObservation(env).reset(seed=0)[0], 9, 9)


@pytest.mark.parametrize(
    "make",
    [
        lambda: CropObservation(gym.make(ID, observation_keys=KEYS)),
        lambda: VectorCropObservation(gym.make_vec(ID, 2, observation_keys=KEYS)),
        lambda: LanguageWrapper(gym.make(ID, observation_keys=KEYS)),
        lambda: VectorLanguageWrapper(gym.make_vec(ID, 2, observation_keys=KEYS)),
    ],
)
def test_pickles_of_wrappers_and_views_name_nothing_private(make):
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("nlewrap") or "._" not in f"{module}.{name}"
            return super().find_class(module, name)

    env = make()
    env.reset(seed=0)
    views = env.unwrapped.get_text_views() if hasattr(env, "num_envs") else text_view(env)
    twin, twin_views = Strict(io.BytesIO(pickle.dumps((env, views)))).load()
    assert twin_views == views
    np.testing.assert_equal(twin.reset(seed=1)[0], env.reset(seed=1)[0])
