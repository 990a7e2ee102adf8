"""The game's record in the last info, and infos that are only numbers."""

import numbers

import gymnasium as gym
import internals
import key_logs
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from random_play import go_to_level, press, wish
from vector_reference import MODES, SCORE, info_row, make_vec

import nlewrap
from nlewrap.rules import Rules, stat

ACHIEVEMENTS = (
    "bell gehennom candelabrum book invocation amulet planes astral ascended luckstone sokoban medusa blind nudist"
)
CONDUCTS = (
    "foodless vegan vegetarian atheist weaponless pacifist illiterate polypileless polyselfless wishless "
    "artifact_wishless genocideless"
)
PARTS = Rules(reward={"depth": stat("depth"), "cost": -0.5})


def bits(names, order):
    return sum(1 << order.split().index(name) for name in names)


def assert_is_as_logged(record, folder):
    logged = dict(field.split("=", 1) for field in next(folder.glob("*xlogfile")).read_text().strip().split("\t"))
    assert (record["points"], record["deepest_level"]) == (int(logged["points"]), int(logged["maxlvl"]))
    assert bits(record["achievements"], ACHIEVEMENTS) == int(logged["achieve"], 16)
    assert bits(record["conducts"], CONDUCTS) == int(logged["conduct"], 16)
    assert record["while"] == logged.get("while")


def test_the_last_info_has_what_nethack_logs(tmp_path):
    records = []
    for seed in range(12):
        folder = tmp_path / str(seed)
        arguments = {"character": "val-dwa-law-fem", "save_ttyrec_every": 1, "savedir": folder}
        env = gym.make(SCORE, observation_keys=("blstats",), max_episode_steps=400 if seed == 0 else 5000, **arguments)
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(0, 17, 5000):
            obs, _, terminated, truncated, info = env.step(action)
            assert ("points" in info) == (terminated or truncated)
            if terminated or truncated:
                break
        env.close()  # which quits a game that goes on
        assert_is_as_logged(info, folder)
        assert info["experience_level"] == obs["blstats"][nlewrap.nethack.NLE_BL_XP]
        assert info["how"] == (env_how(info) if terminated else -1)
        records.append(info)
    assert {"fainted from lack of food", None} <= {record["while"] for record in records}


def env_how(info):
    return nlewrap.nethack.STARVING if "starvation" in info["killer"] else nlewrap.nethack.DIED


@pytest.mark.parametrize(
    ("keys", "achieved", "broken"),
    [
        (wish("Bell of Opening"), {"bell"}, {"wishless"}),
        (wish("Candelabrum of Invocation") + wish("Book of the Dead"), {"candelabrum", "book"}, {"wishless"}),
        (wish("Amulet of Yendor") + wish("Grayswandir"), {"amulet"}, {"wishless", "artifact_wishless"}),
        (go_to_level(40), {"gehennom"}, set()),
        (b"#pray\ry\x1b\x1b", set(), {"atheist"}),
        (wish("blessed scroll of genocide") + b"rf   L\r\x1b", set(), {"wishless", "illiterate", "genocideless"}),
        (wish("egg") + b"ef\x1b", set(), {"wishless", "foodless", "vegan"}),
    ],
)
def test_achievements_and_conducts(tmp_path, keys, achieved, broken):
    with nlewrap.Game(["tty_chars"], character="val-dwa-law-fem", wizard=True) as game:
        game.reset(nlewrap.Seeds(3, 3))
        press(game, b"\x1b" + keys + b"\x1b\x1b")
        assert set(game.record["achievements"]) == achieved
        assert set(CONDUCTS.split()) - set(game.record["conducts"]) == broken


@key_logs.as_recorded
def test_a_bots_game_has_its_record():
    log = key_logs.load("games/bot-13")
    game, _ = log.start(["blstats", "internal"])
    for key in log.keys:
        obs, over = game.step(key)
        if over:
            break
        if obs["blstats"].any():
            deepest, level = obs["internal"][0], obs["blstats"][nlewrap.nethack.NLE_BL_XP]
    assert (game.record["deepest_level"], game.record["experience_level"]) == (deepest, level) > (1, 1)
    assert "pacifist" not in game.record["conducts"]


def leaves(info):
    for key, value in info.items():
        yield from ((f"{key}/{k}", v) for k, v in leaves(value)) if isinstance(value, dict) else [(key, value)]


def test_a_single_envs_numeric_infos():
    full, numeric = (gym.make(SCORE, max_episode_steps=3, rules=PARTS, infos=infos) for infos in ("full", "numeric"))
    full.reset(seed=1)
    infos = [numeric.reset(seed=1)[1], *(numeric.step(1)[4] for _ in range(3))]
    last = [full.step(1)[4] for _ in range(3)][-1]
    assert all(info.keys() == infos[0].keys() for info in infos)
    assert all(type(value) in (int, float, bool) for info in infos for value in info.values())
    assert [info["reward_cost"] for info in infos] == [0, 0, 0, -1.5]
    assert infos[-1]["conducts"] == bits(last["conducts"], CONDUCTS)
    assert all(infos[-1][key] == value for key, value in last.items() if isinstance(value, numbers.Number))


@pytest.mark.parametrize("mode", MODES[:2])
def test_a_vector_envs_numeric_infos_are_the_single_envs(mode):
    arguments = {"max_episode_steps": 3, "rules": PARTS, "infos": "numeric"}
    envs, env = make_vec(2, autoreset_mode=mode, **arguments), gym.make(SCORE, **arguments)
    env.reset(seed=6)
    infos = [envs.reset(seed=5)[1], *(envs.step([1, 1])[4] for _ in range(5))]
    obs, *_, expected = [env.step(1) for _ in range(3)][-1]
    layouts = [[(key, value.dtype, value.shape) for key, value in leaves(info)] for info in infos]
    assert all(layout == layouts[0] for layout in layouts)
    assert all(value.dtype.kind in "biuf" and value.flags.writeable for _, value in leaves(infos[3]))
    last = infos[3]["final_info"] if mode is AutoresetMode.SAME_STEP else infos[3]
    assert {key: last[key][1] for key in expected} == expected
    if mode is AutoresetMode.SAME_STEP:
        assert np.array_equal(infos[3]["final_obs"]["glyphs"][1], obs["glyphs"])


def test_a_fault_is_a_number_too():
    envs = make_vec(2, infos="numeric")
    envs.reset(seed=0)
    internals.inject(envs, "segfault", 1)
    with pytest.warns(nlewrap.EngineWarning):
        info = envs.step([1, 1])[4]
    assert info["engine_error"].tolist() == [False, True]
    assert info_row(info, 1)["episode_length"] == 1


def test_other_infos_are_refused():
    for make in (lambda: gym.make(SCORE, infos="none"), lambda: make_vec(1, infos=True)):
        with pytest.raises(ValueError, match='infos must be "full" or "numeric"'):
            make()
