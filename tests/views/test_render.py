"""The render modes, against NLE's and with any keys."""

import re

import gymnasium as gym
import internals
import key_logs
import needs
import numpy as np
import oracle
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import nlewrap
from nlewrap.env import tasks

ID = "nlewrap/NetHackScore-v0"
SEEDS = nlewrap.Seeds(3, 4)
MODES = ["human", "ansi", "full", "pixel", "rgb_array"]


def without_styles(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


@pytest.mark.parametrize(
    ("mode", "keys"),
    [
        ("human", ("tty_cursor",)),
        *((mode, ("blstats",)) for mode in ("ansi", "string", "full", "pixel", "rgb_array")),
    ],
)
def test_each_mode_equals_nles(mode, keys, capsys, monkeypatch):
    needs.nle()
    from nle import nethack

    if mode == "full":  # which NLE can't draw on NumPy 2, where its unsigned colours overflow
        draw = nethack.tty_render
        monkeypatch.setattr(nethack, "tty_render", lambda chars, colors: draw(chars, colors.astype(np.int8)))
    ours = tasks.NetHackChallenge(render_mode=mode, observation_keys=keys)
    theirs = oracle.nle_env("NetHackChallenge", render_mode=mode.replace("rgb_array", "pixel"))
    ours.reset(options={"seeds": SEEDS})
    oracle.seed_nle(theirs.nethack, SEEDS)
    theirs.reset()
    for step, action in enumerate(np.random.default_rng(1).integers(ours.action_space.n, size=200)):
        if step % 4 == 0:
            frame, printed = ours.render(), capsys.readouterr().out
            expected, expected_print = theirs.render(), capsys.readouterr().out
            assert type(frame) is type(expected) and np.array_equal(frame, expected)
            assert printed == expected_print.replace("\0", "")  # NLE prints the padding of each item's name
            assert printed or frame is not None
        assert not ours.step(action)[2] and not theirs.step(action)[2]
    theirs.close()


def test_every_tile_equals_nles():
    needs.nle()
    from nle import nethack

    theirs, ours = nethack.Nethack(ttyrec=None), internals.tiles.load()
    theirs.setup_tiles()
    expected = np.zeros((16 * len(ours), 16, 3), np.uint8)
    theirs.get_tileset(expected)
    theirs.close()
    assert np.array_equal(ours.reshape(expected.shape), expected)
    assert internals.tiles.numbers(np.arange(nethack.MAX_GLYPH)).max() < len(ours)


@key_logs.as_recorded
@pytest.mark.parametrize("name", ["games/bot-11", "games/bot-22", "games/tour-101"])
def test_the_composed_screen_agrees_with_the_terminal(name):
    log = key_logs.load(name)
    game, obs = log.start((*internals.screen.TERMINAL_KEYS, "misc"))
    compared = agreed = 0
    for step, key in enumerate(log.keys[:-50]):
        game.step(key)
        if step % 20 == 0 and not obs["misc"].any():
            real = internals.screen.as_text(obs["tty_chars"]).split("\n")
            made = internals.screen.as_text(
                internals.screen.Screen.of(game.observe(internals.screen.COMPOSED_KEYS)).chars
            ).split("\n")
            compared += 1
            attributes = real[22][real[22].find("St:") :].strip()  # which the edge of the screen can cut off
            agreed += real[1:22] == made[1:22] and made[22].startswith(attributes) and made[23] == real[23]
    # The engine abbreviates a long status line, names some levels, and lets menus cover the map.
    assert agreed > 0.8 * compared > 10


@pytest.mark.parametrize(("value", "shown"), [(18, "18"), (19, "18/01"), (117, "18/99"), (118, "18/**"), (125, "25")])
def test_strength_is_written_as_nethack_writes_it(value, shown):
    assert internals.strength_text(value) == shown


def test_human_prints_only_when_asked_and_needs_no_terminal(capsys):
    env = gym.make(ID, observation_keys=("glyphs",))
    env.reset(seed=0)
    assert env.render_mode == "human" and capsys.readouterr().out == ""
    assert env.render() is None
    lines = without_styles(capsys.readouterr().out).splitlines()[1:]
    assert [len(line) for line in lines] == [80] * 24
    assert "@" in "".join(lines[1:22]) and lines[23].startswith("Dlvl:1 $:")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.binary(min_size=1, max_size=256))
def test_no_byte_of_the_game_is_a_control_code(name):
    obs = nlewrap.allocate(internals.screen.COMPOSED_KEYS)
    obs["message"][: len(name)] = list(name)
    obs["chars"].reshape(-1)[: len(name)] = list(name)
    assert all(chr(char).isprintable() for char in internals.screen.Screen.of(obs).chars.reshape(-1).tolist())


@pytest.mark.parametrize("mode", ["human", "full"])
@pytest.mark.parametrize("keys", [("glyphs",), ("tty_chars",)])
def test_a_name_with_control_codes_is_printed_as_text(mode, keys, capsys):
    env = tasks.NetHackScore(
        observation_keys=keys, render_mode=mode, actions=range(256), allow_all_modes=True, allow_all_yn_questions=True
    )
    env.reset(seed=0)
    for key in b"\x1bCia" + b"x\x9b2Jy":
        env.step(key)
    env.render()
    printed = without_styles(capsys.readouterr().out)
    assert "2Jy" in printed and printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("mode", MODES)
def test_rendering_changes_nothing(mode):
    env = tasks.NetHackScore(render_mode=mode, observation_keys=("glyphs",))
    env.reset(seed=0)
    before = internals.memory_hash(env)
    env.render()
    assert internals.memory_hash(env) == before


def test_no_mode_a_bad_mode_and_no_episode():
    assert gym.make(ID, render_mode=None).render() is None
    with pytest.raises(ValueError, match="'tiles'"):
        tasks.NetHackScore(render_mode="tiles")
    with pytest.raises(ValueError, match="'tiles'"):
        gym.make_vec(ID, 2, render_mode="tiles")
    with pytest.raises(gym.error.ResetNeeded):
        gym.make(ID).render()


def test_gymnasium_checks_every_mode():
    env = gym.make(ID, observation_keys=("glyphs", "blstats"), render_mode="rgb_array")
    assert env.metadata["render_modes"] == MODES
    check_env(env.unwrapped)


@pytest.mark.filterwarnings("ignore:.*Overwriting existing videos")
def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = gym.make(ID, observation_keys=("blstats",), render_mode="rgb_array", max_episode_steps=6)
    env = gym.wrappers.RecordVideo(env, str(tmp_path), episode_trigger=lambda episode: True)
    env.reset(seed=0)
    first = env.unwrapped.render()
    for action in range(6):
        env.step(action)
    env.close()
    with VideoFileClip(str(*tmp_path.glob("*.mp4"))) as video:
        lit = first.any(axis=2)
        assert np.abs(video.get_frame(0).astype(int) - first)[lit].mean() < 20


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("copy", [True, False])
def test_the_vector_env_renders_as_single_envs_do(mode, copy, capsys):
    arguments = {"observation_keys": ("blstats",), "render_mode": mode}
    ours = gym.make_vec(ID, 3, num_threads=1, copy=copy, **arguments)
    plain = gym.make_vec(ID, 3, vectorization_mode="sync", **arguments)
    assert np.array_equal(ours.reset(seed=0)[0]["blstats"], plain.reset(seed=0)[0]["blstats"])
    for actions in ([1, 2, 3], [4, 5, 6]):
        assert np.array_equal(ours.step(actions)[0]["blstats"], plain.step(actions)[0]["blstats"])
        frames, printed = ours.render(), capsys.readouterr().out
        assert np.array_equal(frames, plain.render()) and printed == capsys.readouterr().out
    assert np.array_equal(ours.unwrapped.render([2]), frames[2:])
    ours.close()
