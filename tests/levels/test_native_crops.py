"""The *_crop and pixel keys, against plain NumPy on the whole fields, and against MiniHack."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap

CROPPED = ("glyphs", "chars", "colors", "specials", "tty_chars", "tty_colors", "screen_descriptions")
CROPS = (*(f"{key}_crop" for key in CROPPED), "pixel_crop")
SCORE = "nlewrap/NetHackScore-v0"
SIZES = {"obs_crop_h": 5, "obs_crop_w": 11, "obs_crop_pad": 7}

UNSEEN = {"glyphs": nlewrap.nethack.GLYPH_CMAP_OFF, "chars": ord(" "), "tty_chars": ord(" ")}


def window(array, x, y, height, width, pad):
    margins = [(height, height), (width, width)] + [(0, 0)] * (array.ndim - 2)
    padded = np.pad(array, margins, constant_values=np.array(pad).astype(array.dtype))
    top, left = int(y) + height - height // 2, int(x) + width - width // 2
    return padded[top : top + height, left : left + width]


def plain_crops(game, height, width, pad):
    whole = game.observe(*CROPPED, "blstats", "tty_cursor")
    centres = {False: whole["blstats"][:2], True: whole["tty_cursor"][::-1]}
    pads = {key: UNSEEN.get(key, 0) if pad is None else pad for key in CROPPED}
    return {f"{key}_crop": window(whole[key], *centres["tty" in key], height, width, pads[key]) for key in CROPPED}


def assert_same(ours, theirs):
    for key, array in theirs.items():
        np.testing.assert_array_equal(ours[key], array, err_msg=key, strict=True)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(1, 45), st.integers(1, 90), st.none() | st.integers(-300, 6000), st.booleans(), st.integers(0, 1000))
def test_crops_are_windows_of_the_whole_fields(height, width, pad, copy, seed):
    sizes = {"obs_crop_h": height, "obs_crop_w": width, "obs_crop_pad": pad}
    env = nlewrap.env.NLE(observation_keys=CROPS[:-1], copy=copy, allow_all_modes=True, **sizes)
    obs, _ = env.reset(seed=seed)
    for key in np.random.default_rng(seed).choice(list(b"hjklHJKLi\x1b"), 8):
        assert_same(obs, plain_crops(env, height, width, pad))
        assert obs in env.observation_space
        obs = env.step(env.actions.index(key))[0]


@pytest.mark.parametrize("make", [nlewrap.Game, nlewrap.env.NLE])
def test_by_default_cells_beyond_the_edge_are_as_the_maps_unseen_ones(make):
    game = make(observation_keys=CROPS, character="val-dwa-law-fem", obs_crop_h=49)
    game.reset(**({"seed": 0} if make is nlewrap.env.NLE else {"seeds": nlewrap.Seeds(1, 1)}))
    assert_same(game.observe(CROPS), plain_crops(game, 49, 9, None))
    for key in ("glyphs", "chars", "colors", "specials", "screen_descriptions", "pixel"):
        whole, cropped = game.observe(key, f"{key}_crop").values()
        side = 16 if key == "pixel" else 1
        np.testing.assert_array_equal(cropped[:side, :side], whole[:side, :side], err_msg=key)


@pytest.mark.parametrize(
    ("task", "given", "glyph"),
    [
        ("NetHackScore", {}, UNSEEN["glyphs"]),
        ("NetHackScore", {"obs_crop_pad": 0}, 0),
        ("MiniHack-Room-5x5", {}, 0),
        ("MiniHack-Room-5x5", {"obs_crop_pad": None}, UNSEEN["glyphs"]),
    ],
)
def test_the_padding_holds_in_vector_envs_pickles_and_replays(task, given, glyph, tmp_path):
    arguments = {"observation_keys": ("glyphs_crop",), "obs_crop_h": 43, **given}
    env = gym.make(f"nlewrap/{task}-v0", **arguments)
    env.reset(seed=0)
    frames = [pickle.loads(pickle.dumps(env)).step(1)[0], env.step(1)[0]]
    env.unwrapped.snapshot().save(tmp_path / "crops.replay")
    frames.append(list(nlewrap.Replay.load(tmp_path / "crops.replay"))[-1].obs)
    frames.append(gym.make_vec(f"nlewrap/{task}-v0", 1, **arguments).reset(seed=0)[0])
    assert [frame["glyphs_crop"].flat[0] for frame in frames] == [glyph] * 4


def test_pictures_are_the_rendered_map_to_the_end_of_a_game():
    keys = ("pixel", "pixel_crop", "blstats")
    env = nlewrap.env.NLE(observation_keys=keys, copy=False, render_mode="rgb_array", obs_crop_h=31, obs_crop_pad=-1)
    env.reset(seed=1)
    for key in b"HJKL":
        obs, picture = env.step(env.actions.index(key))[0], env.render()
        cells = window(picture.reshape(21, 16, 79, 16, 3).swapaxes(1, 2), *obs["blstats"][:2], 31, 9, 0)
        assert_same(obs, {"pixel": picture, "pixel_crop": cells.swapaxes(1, 2).reshape(31 * 16, 9 * 16, 3)})


def test_hooks_see_crops_of_nles_empty_last_frame():
    class Watching(nlewrap.env.NLE):
        def _reward_fn(self, before, action, observation, end_status):
            self.seen = dict(zip(self._observation_keys, observation, strict=False))
            return 0

    env = Watching(observation_keys=("glyphs_crop", "chars_crop", "chars"), allow_all_yn_questions=True, **SIZES)
    env.reset(seed=0)
    env.step(env.actions.index(ord("<")))
    assert env.step(env.actions.index(ord("y")))[2]
    assert_same(env.seen, {f"{key}_crop": window(env.seen[key], 0, 0, 5, 11, 7) for key in ("glyphs", "chars")})


def test_observe_computes_crops_that_were_not_selected():
    selected, other = (nlewrap.Game(keys, **SIZES) for keys in (CROPS, ["tty_cursor"]))
    obs, _ = selected.reset(nlewrap.Seeds(1, 1)), other.reset(nlewrap.Seeds(1, 1))
    assert_same(other.observe(CROPS), obs)
    assert_same(other.observe(out=nlewrap.allocate(obs)), obs)
    with pytest.raises(ValueError, match=r"must have shape \(5, 11\), not \(9, 9\)"):
        other.observe(out=nlewrap.allocate(["chars_crop"]))
    with pytest.raises(ValueError, match="tty_"):
        nlewrap.Game(["chars"]).observe("tty_chars_crop")


@pytest.mark.parametrize("way", ["fresh", "registered", "send"])
def test_the_vector_env_gives_the_single_envs_crops(way):
    arguments = {"observation_keys": CROPS, "max_episode_steps": 3, **SIZES}
    envs = gym.make_vec(SCORE, 3, autoreset_mode="SameStep", **arguments).unwrapped
    buffers = nlewrap.allocate(envs.single_observation_space, 3) if way == "registered" else None
    envs.reset(seed=5, options={"buffers": buffers})
    single = gym.make(SCORE, **arguments)
    single.reset(seed=7)
    for action in range(1, 8):
        if way == "send":
            envs.send([action] * 3)
        obs, *_, info = envs.recv() if way == "send" else envs.step(np.full(3, action))
        row = info["env_id"].tolist().index(2) if way == "send" else 2
        expected, _, _, truncated, _ = single.step(action)
        if truncated:
            assert_same(info["final_obs"][row], expected)
            expected, _ = single.reset()
        assert_same({key: rows[row] for key, rows in (buffers or obs).items()}, expected)
    assert obs in envs.observation_space
    assert_same({key: rows[0] for key, rows in envs.observe(CROPS, env_ids=[2]).items()}, expected)


def test_pickles_replays_and_the_collector_keep_the_size(tmp_path):
    env = gym.make(SCORE, observation_keys=CROPS, **SIZES)
    first, _ = env.reset(seed=3)
    twin, obs = pickle.loads(pickle.dumps(env)), env.step(2)[0]
    assert_same(twin.step(2)[0], obs)
    env.unwrapped.snapshot().save(tmp_path / "crops.replay")
    assert_same(list(nlewrap.Replay.load(tmp_path / "crops.replay"))[-1].obs, obs)
    envs = gym.make_vec(SCORE, 1, observation_keys=CROPS, **SIZES)
    rollout = nlewrap.Collector(envs, lambda obs, ids: np.full(len(ids), 2), seed=3).collect(2)
    assert_same({key: steps[0, 0] for key, steps in rollout.obs.items()}, first)
    assert_same({key: steps[0, 1] for key, steps in rollout.obs.items()}, obs)


@pytest.mark.parametrize("bad", [{"obs_crop_h": 0}, {"obs_crop_w": 256}, {"obs_crop_w": 2.5}, {"obs_crop_pad": 2**15}])
def test_a_bad_size_is_refused(bad):
    with pytest.raises((TypeError, ValueError), match=next(iter(bad))):
        gym.make(SCORE, **bad)
