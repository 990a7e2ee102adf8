"""The classes that `import nle` and `import minihack` give, in step with the real ones through episodes' ends."""

import copy
import random

import internals
import minihack_oracle
import needs
import numpy as np
import oracle
import pytest
import random_play
from compat_internals import NLE, Nethack, class_as_nle

import nlewrap

QUIT = 0x80 | ord("q")


def pair(task, **arguments):
    return class_as_nle(task)(**arguments), oracle.nle_env(task, **arguments)


def reset_both(ours, theirs, core):
    seeds = nlewrap.Seeds(core, core + 1)
    oracle.seed_nle(theirs.nethack, seeds)
    type(ours.nethack).set_initial_seeds(ours.nethack, seeds.core, seeds.disp)
    (obs, info), (expected, expected_info) = ours.reset(seed=5), theirs.reset(seed=5)
    oracle.assert_same_frame(obs, expected, "at the start")
    assert info == expected_info
    return obs


def step_both(ours, theirs, action):
    step, expected = ours.step(action), theirs.step(action)
    where = f"at step {theirs._steps}"
    oracle.assert_same_frame(step[0], expected[0], where)
    assert step[1:] == expected[1:], where
    assert list(map(type, step[1:3])) == [float, bool]
    assert ours._steps == theirs._steps
    return step


def play_both(ours, theirs, core, actions=None, raw_keys=b""):
    """Returns the last step."""
    reset_both(ours, theirs, core)
    rng = random.Random(core)
    while True:
        if raw_keys and rng.random() < 0.3:
            key = rng.choice(raw_keys)
            assert ours.nethack.step(key)[1] == theirs.nethack.step(key)[1]
        step = step_both(ours, theirs, rng.choice(actions or range(len(theirs.actions))))
        if step[2]:
            break
    for array, expected in zip(ours.last_observation, theirs.last_observation, strict=False):
        np.testing.assert_array_equal(array, expected)
    assert ours.nethack.in_normal_game() == theirs.nethack.in_normal_game()
    assert int(ours.nethack.how_done()) == int(theirs.nethack.how_done())
    return step


@pytest.mark.parametrize(
    "task", [task for task in internals.TASK_CLASSES if task not in ("NetHack", "NetHackChallenge")]
)
def test_the_step_limit_terminates_on_the_top_ten_list(task):
    ours, theirs = pair(task, max_episode_steps=60)
    assert ours.observation_space == theirs.observation_space
    assert ours.nethack.options == theirs.nethack.options
    for core in (1, 2):
        obs, _, _, truncated, info = play_both(ours, theirs, core)
        assert (truncated, info["end_status"], obs["blstats"].any()) == (False, -1, False)


@pytest.mark.parametrize("cores", [(3,), pytest.param(range(4, 12), marks=pytest.mark.long)])
def test_a_death_ends_on_the_top_ten_list(cores):
    ours, theirs = pair("NetHackScore", character="tou", observation_keys=("tty_chars", "blstats", "inv_strs"))
    for core in cores:
        obs, *_, info = play_both(ours, theirs, core)
        assert info["end_status"] == 1
        assert b"Agent-Tou" in obs["tty_chars"].tobytes()


@pytest.mark.parametrize("timeout", [1, 4, 5, 8, 9])
@pytest.mark.parametrize("in_python", [False, True])
def test_the_challenge_runs_out_of_patience_when_nles_does(timeout, in_python):
    ours, theirs = pair("NetHackChallenge", no_progress_timeout=timeout)
    if in_python:
        ours._is_episode_end = lambda observation: 0
    escape, search = ours.actions.index(27), ours.actions.index(ord("s"))
    for core, actions in ((1, [escape]), (2, [escape, search])):
        assert play_both(ours, theirs, core, actions)[4]["end_status"] == -1


@pytest.mark.parametrize("task", ["NetHackScore", "NetHackEat", "NetHackScout"])
def test_raw_keys_earn_what_they_do_on_nle(task):
    ours, theirs = pair(task, max_episode_steps=250, observation_keys=("tty_chars", "glyphs"))
    play_both(ours, theirs, 4, raw_keys=random_play.MOVES + b"5 ")
    replay = ours.snapshot().replay()
    assert len(replay.keys) > 300
    np.testing.assert_array_equal(list(replay)[-1].obs["glyphs"], ours.nethack.game.observe("glyphs")["glyphs"])


@pytest.mark.parametrize(("limit", "status"), [(6, 2), (5, -1)])
def test_the_limit_comes_before_a_success(limit, status):
    keys = b"\x06\x14 >."  # map the level, and teleport to the stairs
    arguments = {"wizard": True, "actions": keys, "allow_all_modes": True, "allow_all_yn_questions": True}
    ours, theirs = pair("NetHackStaircase", max_episode_steps=limit, **arguments)
    reset_both(ours, theirs, 1)
    assert [step_both(ours, theirs, action)[4]["end_status"] for action in range(5)] == [0, 0, 0, 0, status]


@pytest.mark.filterwarnings("ignore:NetHack will replace")
@pytest.mark.parametrize("wizard", [False, True])
@pytest.mark.parametrize("character", ["@", "val-dwa", "wiz-gno-cha-mal", "val-hum-law-mal"])
def test_the_character_is_the_one_that_nle_makes_of_it(character, wizard):
    reset_both(*pair("NetHackScore", character=character, wizard=wizard), 1)


@pytest.mark.parametrize("character", ["wiz-gno-cha-mal", "cav-hum-new-mal"])
def test_a_character_that_nethack_mends_warns_and_is_nles(character):
    with pytest.warns(nlewrap.SettingWarning, match="replace a part"):
        reset_both(*pair("NetHackScore", character=character), 1)


def test_a_subclass_sees_the_calls_that_it_does_on_nle():
    needs.nle()
    from nle.env.tasks import NetHackGold

    def watched(parent):
        class Watched(parent):
            def _check_abort(self, observation):
                self.calls.append(("abort", self._steps))
                return super()._check_abort(observation)

            def _is_episode_end(self, observation):
                self.calls.append(("end", observation[self._blstats_index].tolist()))
                return self.StepStatus.RUNNING

            def _reward_fn(self, last_observation, action, observation, end_status):
                self.calls.append(("reward", last_observation[self._message_index].tobytes(), end_status))
                return super()._reward_fn(last_observation, action, observation, end_status) + 1

            def _get_observation(self, observation):
                return super()._get_observation(observation) | {"extra": observation[self._internal_index]}

        env = Watched(max_episode_steps=40)
        env.calls = []
        return env

    ours, theirs = watched(class_as_nle("NetHackGold")), watched(NetHackGold)
    play_both(ours, theirs, 1)
    assert ours.calls == theirs.calls


def test_setting_the_step_count_moves_the_limit():
    ours, theirs = pair("NetHackScore", max_episode_steps=10)
    reset_both(ours, theirs, 1)
    ours._steps = theirs._steps = 7
    assert [step_both(ours, theirs, -1)[2] for _ in range(3)] == [False, False, True]
    assert play_both(ours, theirs, 2)[4]["end_status"] == -1


def test_arrays_are_reused_and_the_seed_of_a_reset_is_ignored():
    env = NLE(observation_keys=("glyphs", "blstats"))
    first, _ = env.reset(seed=1)
    seeds, draw = env.get_seeds(), env.np_random.random()
    assert env.step(0)[0]["glyphs"] is first["glyphs"] is env.last_observation[0] is env.reset(seed=1)[0]["glyphs"]
    assert env.get_seeds()[0] != seeds[0]
    assert seeds[2:] == (True, None)
    assert env.np_random.random() == draw


def test_a_copy_has_arrays_of_its_own():
    env = NLE(observation_keys=("glyphs", "blstats"))
    env.reset()
    twin = copy.deepcopy(env)
    np.testing.assert_array_equal(twin.last_observation[0], env.last_observation[0])
    assert twin.step(0)[0]["glyphs"] is twin.last_observation[0] is not env.last_observation[0]


def test_the_raw_game_ends_and_reseeds_as_nles():
    ours, theirs = Nethack(ttyrec=None), oracle.NleGame(nlewrap.OBSERVATION_KEYS, "mon-hum-neu-mal")
    ours.set_initial_seeds(1, 2)
    theirs.reset(nlewrap.Seeds(1, 2))
    ours.reset()
    for game in (ours, theirs.nethack):
        game.set_current_seeds(3, 4)
    assert ours.get_current_seeds() == theirs.nethack.get_current_seeds() == (3, 4, False, 0)
    for key in b"  \x1b" + random_play.random_keys(1, 50, random_play.MOVES) + bytes([27, QUIT]) + b"y" + b" " * 30:
        (frame, done), (expected, expected_done) = ours.step(key), theirs.step(key)
        oracle.assert_same_frame(dict(zip(theirs.keys, frame, strict=True)), expected)
        assert done == expected_done
        if done:
            return
    pytest.fail("the game went on")


@pytest.mark.parametrize("name", ["Room-Ultimate-5x5", "Eat", "KeyRoom-S5", "LavaCross-Full", "River-Lava"])
def test_minihack_ends_as_the_real_one(name):
    minihack_oracle.minihack()
    env_id = f"MiniHack-{name}-v0"
    task, arguments = internals.task_of(env_id)
    arguments["observation_keys"] = ("glyphs", "chars_crop", "tty_chars_crop", "blstats", "message", "pixel_crop")
    arguments["max_episode_steps"] = 40
    ours, theirs = class_as_nle(task.__name__)(**arguments), minihack_oracle.Stock(env_id, **arguments).env
    assert ours.observation_space == theirs.observation_space
    for core in range(3):
        play_both(ours, theirs, core, range(min(8, len(ours.actions))))
    first = reset_both(ours, theirs, 9)
    second = ours.step(0)[0]
    assert first["glyphs"] is second["glyphs"]
    assert not np.shares_memory(first["chars_crop"], second["chars_crop"])


def test_minihack_draws_from_its_seeds_with_the_random_module():
    env = class_as_nle("MiniHackRoom5x5")(seeds=range(1000))
    random.seed(3)
    env.reset(seed=0)
    assert env.get_seeds() == (*[random.Random(3).choice(range(1000))] * 2, False, None)
