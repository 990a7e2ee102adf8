"""The ids play as MiniHack's do: every frame, reward and ending."""

import gymnasium as gym
import minihack_oracle
import needs
import pytest
from key_logs import as_recorded
from minihack_oracle import ABORTED, DEATH, IDS, SUCCESS, assert_same_episode, both
from minihack_player import Player
from minihack_scripts import SCRIPTS, WINS, spelled_out

import nlewrap
from nlewrap.env.base import DEFAULT_KEYS
from nlewrap.minihack import LevelGenerator

pytestmark = pytest.mark.filterwarnings("ignore:.*MiniGrid.* is out of date")

ONE_OF_EACH_KIND = [
    *("Room-Ultimate-5x5-v0", "KeyRoom-S5-v0", "ExploreMaze-Easy-Mapped-v0", "MultiRoom-N2-Locked-v0"),
    *("LavaCrossingS9N1-v0", "Boxoban-Hard-v0", "Sokoban4a-v1", "Eat-Distr-v0", "Pray-v0"),
]
QUICK_WINS = ("River-Lava-v0", "Labyrinth-Big-v0", "Quest-Medium-v0", "Sokoban1b-v1")
MOST_GAMES_SEARCHED, LONGEST_GAME = 60, 300


def rewarding_game(env):
    """Searches in our env alone, which is quick. Returns a core seed or None."""
    for core in range(MOST_GAMES_SEARCHED):
        env.reset(options={"seeds": minihack_oracle.seeds_of(core)})
        player = Player(core)
        for _ in range(LONGEST_GAME):
            _, reward, terminated, truncated, _ = env.step(player(env.unwrapped))
            if reward > 0:
                return core
            if terminated or truncated:
                break
    return None


def assert_plays_like_minihack(env_id, puzzles, random_steps):
    if "MultiRoom" in env_id or "Crossing" in env_id:
        needs.module("minigrid")
    with both(env_id, puzzles) as (ours, stock):
        assert list(ours.unwrapped.actions) == list(stock.env.actions)
        assert ours.spec.max_episode_steps == stock.env._max_episode_steps
        if env_id.removeprefix("MiniHack-") not in SCRIPTS:
            core = rewarding_game(ours)
            assert core is not None
            assert max(assert_same_episode(ours, stock, core, Player(core), LONGEST_GAME)[0]) > 0
        else:
            assert_same_episode(ours, stock, 0, Player(0), LONGEST_GAME)
        assert_same_episode(ours, stock, 1000, Player(1000, noise=1), random_steps)


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_one_id_of_each_kind(name, puzzles):
    assert_plays_like_minihack(f"MiniHack-{name}", puzzles, 20)


@pytest.mark.long
@pytest.mark.parametrize("env_id", IDS)
def test_every_id(env_id, puzzles):
    assert_plays_like_minihack(env_id, puzzles, 100)


def test_the_ids_are_minihacks():
    minihack_oracle.minihack()
    theirs = {name for name, spec in gym.registry.items() if str(spec.entry_point).startswith("minihack.")}
    assert len(theirs) == 161
    assert {name[8:] for name in gym.registry if name.startswith("nlewrap/MiniHack")} == theirs


def keys(text):
    """Chooses those keys in turn."""
    left = iter(text)
    return lambda env: list(env.actions).index(ord(next(left)))


@as_recorded
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow if name in QUICK_WINS else pytest.mark.long) for name in SCRIPTS]
)
def test_a_scripted_win(name):
    core, script = SCRIPTS[name][0], spelled_out(SCRIPTS[name][1])
    with both(f"MiniHack-{name}") as (ours, stock):
        rewards, status = assert_same_episode(ours, stock, core, keys(script), len(script))
    assert max(rewards) > 0
    assert (status == SUCCESS) == (name in WINS)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Room-Random-5x5-v0", {"n_monster": 2, "n_trap": 1, "lit": False, "pet": True, "reward_win": 3}),
        ("River-v0", {"n_boulder": 9, "n_monster": 2, "lava": True, "penalty_step": -0.5, "penalty_time": -0.25}),
        ("MultiRoom-N2-v0", {"num_trap": 2, "door_state": "open", "obs_crop_h": 5, "obs_crop_w": 5, "obs_crop_pad": 3}),
        ("Eat-v0", {"include_see_actions": False, "include_alignment_blstats": False, "character": "val-dwa-law-fem"}),
        ("Wear-v0", {"observation_keys": ("pixel_crop", "tty_chars_crop"), "autopickup": True}),
    ],
)
def test_arguments(name, arguments):
    with both(f"MiniHack-{name}", **arguments) as (ours, stock):
        assert list(ours.unwrapped.actions) == list(stock.env.actions)
        assert_same_episode(ours, stock, 1, Player(1, noise=0.3), 30)
        assert ours.observation_space.contains(ours.reset()[0])


@pytest.mark.parametrize("name", ["Room-5x5-v0", "Wear-v0"])
def test_the_default_keys(name):
    stock = minihack_oracle.Stock(f"MiniHack-{name}")
    with gym.make(f"nlewrap/MiniHack-{name}") as ours:
        assert_same_episode(ours, stock, 1, Player(1), 5)
    stock.close()


@pytest.mark.parametrize(
    ("name", "arguments", "moves", "last_reward"),
    [
        ("Room-5x5-v0", {"reward_lose": -2}, "nnnn", -2),
        ("Sokoban4a-v1", {}, "jkjk", 0),
        ("Eat-Fixed-v0", {}, "yyey", 0),
    ],
)
def test_the_step_limit_comes_before_a_win_and_the_rewards(name, arguments, moves, last_reward):
    with both(f"MiniHack-{name}", max_episode_steps=4, **arguments) as (ours, stock):
        rewards, status = assert_same_episode(ours, stock, 1, keys(moves), 4)
        assert (rewards[-1], status) == (last_reward, ABORTED)
        assert [frame.reward for frame in ours.unwrapped.snapshot().replay().frames()][1:] == rewards


def corridor(row):
    level = LevelGenerator(row, flags=["premapped"])
    level.set_start_pos((0, 0))
    return level


def test_death_pays_reward_lose():
    with both("MiniHack-Navigation-Custom-v0", des_file=corridor(".L").get_des(), reward_lose=-3) as (ours, stock):
        assert assert_same_episode(ours, stock, 1, keys("l"), 1) == ([-3], DEATH)


def test_sokobans_stairs_count_once_the_pits_are_filled():
    level = corridor(".....")
    level.add_stair_down((1, 0))
    level.add_boulder((2, 0))
    level.add_trap("pit", (3, 0))
    settings = {"des_file": level.get_des(), "observation_keys": DEFAULT_KEYS}
    stock = minihack_oracle.Stock(minihack_oracle.minihack().envs.sokoban.Sokoban, **settings)
    with nlewrap.minihack.envs.Sokoban(descriptions="nle", **settings) as ours:
        assert assert_same_episode(ours, stock, 1, keys("llh"), 3) == ([-0.001, 0.099, 1], SUCCESS)
    stock.close()


def test_a_description_that_stops_at_more():
    """MiniHack has no file of hallucinated names, so the game complains in the middle of describing a monster."""
    level = corridor(".....")
    level.add_object("hallucination", "!", (0, 0))
    level.add_monster("brown mold", place=(4, 0))
    settings = {"des_file": level.get_des(), "autopickup": True, "allow_all_modes": True, "actions": b"qfs\r"}
    with both("MiniHack-Skill-Custom-v0", **settings) as (ours, stock):
        buffers = nlewrap.allocate(minihack_oracle.ALL_KEYS)
        ours.reset(options={"buffers": buffers})
        seen, press = set(), keys("qf" + "s\r" * 20)

        def choose(env):
            seen.update(buffers["screen_descriptions"].view("S80").ravel())
            return press(env)

        assert_same_episode(ours, stock, 1, choose, 42)
        assert b"bogon" in seen
