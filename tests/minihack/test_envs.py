"""MiniHack's envs in the rest of nlewrap, and their arguments and helpers."""

import pickle

import gymnasium as gym
import minihack_oracle
import needs
import numpy as np
import oracle
import pytest
from minihack_player import Player

import nlewrap
from nlewrap.minihack import LevelGenerator, MiniHackNavigation, MiniHackSkill, RewardManager, envs

KINDS = [
    "KeyRoom-S5-v0",
    "MultiRoom-N2-Monster-v0",
    "Boxoban-Hard-v0",
    "Sokoban4b-v1",
    "Pray-Distr-v0",
    "ExploreMaze-Easy-v0",
]


def arguments_of(name, puzzles):
    if "MultiRoom" in name:
        needs.module("minigrid")
    return {"max_episode_steps": 25} | ({"puzzles": puzzles} if "Boxoban" in name else {})


@pytest.mark.parametrize("name", [*KINDS[:3], *(pytest.param(name, marks=pytest.mark.long) for name in KINDS[3:])])
def test_the_vector_env_plays_as_single_envs_do(name, puzzles):
    env_id, arguments = f"nlewrap/MiniHack-{name}", arguments_of(name, puzzles)
    vector, singles = gym.make_vec(env_id, 2, **arguments), [gym.make(env_id, **arguments) for _ in range(2)]
    vector.reset(seed=5)
    players, are_over, endings = [Player(0), Player(1)], [False, False], 0
    for number, env in enumerate(singles):
        env.reset(seed=5 + number)
    for step in range(60):
        if step == 30:
            vector = pickle.loads(pickle.dumps(vector))
        actions = [player(env.unwrapped) for player, env in zip(players, singles, strict=True)]
        frames, *results, _ = vector.step(np.array(actions))
        for number, env in enumerate(singles):
            obs, *result = (env.reset()[0], 0, False, False) if are_over[number] else env.step(actions[number])[:4]
            oracle.assert_same_frame({key: rows[number] for key, rows in frames.items()}, obs)
            assert [row[number] for row in results] == result
            are_over[number] = any(result[1:])
            players[number] = Player(step) if are_over[number] else players[number]
        endings += sum(are_over)
    assert endings >= 4


@pytest.mark.parametrize("name", KINDS)
def test_replays_pickles_and_subclasses_repeat_an_episode(name, puzzles, tmp_path):
    arguments = arguments_of(name, puzzles)
    env = gym.make(f"nlewrap/MiniHack-{name}", **arguments)

    class InPython(type(env.unwrapped)):
        def _is_episode_end(self, observation):
            return super()._is_episode_end(observation)

    subclass, player, rewards, is_over = InPython(**arguments), Player(2), [0], False
    oracle.assert_same_frame(env.reset(seed=2)[0], subclass.reset(seed=2)[0])
    while not is_over:
        env = pickle.loads(pickle.dumps(env)) if len(rewards) == 2 else env
        action = player(env.unwrapped)
        (obs, *result, info), (same_obs, *same_result, same_info) = env.step(action), subclass.step(action)
        oracle.assert_same_frame(obs, same_obs)
        assert (result, info["end_status"]) == (same_result, same_info["end_status"])
        rewards, is_over = [*rewards, result[0]], any(result[1:])
    env.unwrapped.snapshot().save(tmp_path / "game.replay")
    assert (tmp_path / "game.replay").stat().st_size < 4000
    frames = list(nlewrap.Replay.load(tmp_path / "game.replay").frames())
    assert [frame.reward for frame in frames] == rewards
    oracle.assert_same_frame(frames[-1].obs, obs)


def test_the_collector():
    south_east = lambda obs, env_ids: np.full(len(env_ids), 5)  # noqa: E731
    episodes = nlewrap.Collector(gym.make_vec("nlewrap/MiniHack-Room-5x5-v0", 2), south_east).episodes(4)
    assert {(episode.rewards.sum(), len(episode)) for episode in episodes} == {(1, 4)}


def test_a_key_that_locks_the_door_does_not_hang_the_step():
    level = LevelGenerator(".+.")
    level.add_door("closed", (1, 0))
    level.add_object("skeleton key", "(", (0, 0))
    level.set_start_pos((0, 0))
    with envs.MiniHackKeyDoor(des_file=level.get_des(), autopickup=True) as env:
        env.reset(seed=0)
        env.step(len(env.actions) - 1)
        assert "This door is locked." in env.messages
        assert env.get_object_direction("closed door") == ord("l")
        env.step(len(env.actions) - 1)
        assert env.get_object_direction("open door") == ord("l")


def test_the_helpers_answer_as_minihacks_do():
    with minihack_oracle.both("MiniHack-Eat-Fixed-v0") as (ours, stock):
        with pytest.raises(nlewrap.ResetNeededError):
            ours.unwrapped.screen_contains("apple")
        minihack_oracle.assert_same_episode(ours, stock, 1, lambda env: list(env.actions).index(ord("y")), 1)
        x, y = ours.unwrapped.last_observation[4][:2]
        for name, *values in [
            *(("get_neighbor_descriptions",), ("get_screen_description", x - 1, y - 1)),
            *((name, text) for name in ("get_object_direction", "screen_contains") for text in ("apple", "Agent", "z")),
            *(("key_in_inventory", text) for text in ("sling", "apple")),
        ]:
            assert getattr(ours.unwrapped, name)(*values) == getattr(stock.env, name)(*values)
        assert ours.unwrapped._observation_keys[:14] == stock.env._observation_keys[:14]


def test_where_a_level_can_come_from(tmp_path, monkeypatch):
    text = LevelGenerator(w=3).get_des()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corridor2.des").write_text(text)
    for given in (text, "corridor2.des", tmp_path / "corridor2.des", nlewrap.Level.compile(text), lambda core: text):
        with gym.make("nlewrap/MiniHack-Navigation-Custom-v0", des_file=given) as env:
            env.reset()
            assert env.unwrapped.level.source == text
    for env in (gym.make("nlewrap/MiniHack-Corridor-R2-v0").unwrapped, MiniHackNavigation(des_file="corridor3.des")):
        env.reset()
        assert "RANDOM_CORRIDORS" in env.level.source
        env.update(text)
        with pytest.raises(ValueError, match="line 1"):
            env.update('MAZE:"broken" oops')
        env.reset()
        assert env.level.source == text


def test_update_in_a_constructor_reaches_the_vector_env():
    class Narrow(MiniHackNavigation):
        def __init__(self, **arguments):
            super().__init__(des_file=LevelGenerator().get_des(), **arguments)
            self.update(LevelGenerator(w=3, h=1).get_des())

    obs, _ = nlewrap.NetHackVectorEnv(Narrow, 1).reset(seed=0)
    assert (obs["chars"] != ord(" ")).sum() == 3


def test_seeds():
    with gym.make("nlewrap/MiniHack-Room-5x5-v0", seeds=[3, 4]).unwrapped as env:
        assert {env.reset(seed=seed)[1]["seeds"].core for seed in range(10)} == {3, 4}
        env.seed(9, 9)
        assert env.reset(sample_seed=False)[1]["seeds"].core == 9
        runs = [[env.reset(seed, sample_seed=False)[1]["seeds"].core for seed in (1, None, None)] for _ in range(2)]
        assert runs[0] == runs[1]
        assert len({*runs[0], 3, 4}) == 5
        assert env.reset()[1]["seeds"].core in (3, 4)


def test_a_wrapper_can_read_the_crops_size():
    with envs.MiniHackRoom5x5(obs_crop_h=3, obs_crop_w=7, obs_crop_pad=1) as env:
        assert (env.obs_crop_h, env.obs_crop_w, env.obs_crop_pad) == (3, 7, 1)


def test_a_method_that_only_minihack_would_call_is_refused():
    class Padded(envs.MiniHackRoom5x5):
        def _crop_observation(self, obs, loc):
            return obs

    with pytest.raises(TypeError, match=r"_crop_observation.*nlewrap run"):
        Padded().close()


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("KeyRoom-S5-v0", "character", "val-dwa-law-fem"),
        ("Freeze-Wand-Restricted-v0", "actions", [1, 2]),
        ("Eat-v0", "reward_win", 2),
        ("Sokoban1a-v1", "penalty_step", -1),
        ("River-Narrow-v0", "lava", True),
    ],
)
def test_what_minihack_ignores_is_refused(name, argument, value):
    with pytest.raises(ValueError, match=argument):
        gym.make(f"nlewrap/MiniHack-{name}", **{argument: value}).close()


@pytest.mark.parametrize(
    ("name", "arguments", "error", "cause"),
    [
        ("Room-5x5", {"size": 7}, TypeError, "its own size"),
        ("Eat", {"reward_manager": RewardManager()}, TypeError, "its own reward_manager"),
        ("Room-5x5", {"use_wiki": True}, NotImplementedError, "wiki"),
        ("Room-5x5", {"n_monster": -1}, ValueError, "n_monster"),
        ("Room-5x5", {"reward_win": "1"}, TypeError, "'1'"),
        ("Room-5x5", {"seeds": [1], "seed_pool": [1]}, ValueError, "only one"),
        ("Room-5x5", {"colour": 1}, TypeError, "colour"),
        ("Skill-Custom", {}, TypeError, "needs des_file"),
        ("Skill-Custom", {"des_file": "missing.des"}, FileNotFoundError, "missing.des"),
    ],
)
def test_refusals(name, arguments, error, cause):
    with pytest.raises(error, match=cause):
        gym.make(f"nlewrap/MiniHack-{name}-v0", **arguments)


@pytest.mark.filterwarnings("error")
def test_options_replace_the_tasks_own():
    with MiniHackSkill(des_file=LevelGenerator().get_des(), options=["pettype:dog"]) as env:
        assert nlewrap.nethack.glyph_is_pet(env.reset(seed=0)[0]["glyphs"]).any()


@pytest.mark.parametrize("options", [None, ["color"]])
@pytest.mark.parametrize("pet", [False, True])
def test_pet_and_autopickup_hold_beside_options(options, pet):
    with MiniHackSkill(des_file=LevelGenerator().get_des(), options=options, pet=pet) as env:
        assert nlewrap.nethack.glyph_is_pet(env.reset(seed=0)[0]["glyphs"]).any() == pet
        assert "!autopickup" in env.nethack.options


def test_the_classes_have_minihacks_names_and_parents():
    package = minihack_oracle.minihack()
    for name, module in envs.modules().items():
        theirs = getattr(__import__(module, fromlist=[name]), name)
        assert issubclass(theirs, package.MiniHack)
        assert theirs.__base__.__name__ in [parent.__name__ for parent in getattr(envs, name).__mro__]
        assert pickle.loads(pickle.dumps(getattr(envs, name))) is getattr(envs, name)
