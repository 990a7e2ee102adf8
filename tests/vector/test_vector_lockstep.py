"""`reset` and `step` on the vector env, against single envs."""

import copy
import pickle

import gymnasium as gym
import internals
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import vector as wrappers
from oracle import assert_same_frame
from vector_reference import FEW_KEYS, MODES, SCORE, Reference, info_row, make_vec, row

import nlewrap
from nlewrap.env.tasks import NetHackScore
from nlewrap.vector import NetHackVectorEnv

ALL_KEYS = nlewrap.OBSERVATION_KEYS


def play(envs, reference, steps, seed=0):
    """Returns the last batch, and how many episodes ended in death."""
    rng, deaths = np.random.default_rng(seed), 0
    for _ in range(steps):
        actions = rng.integers(envs.single_action_space.n, size=envs.num_envs)
        batch = envs.step(actions)
        reference.step_all(actions)
        reference.check(batch)
        deaths += batch[2].sum()
        if reference.mode is AutoresetMode.DISABLED and any(reference.over):
            mask = np.array(reference.over)
            obs, info = envs.reset(options={"reset_mask": mask})
            for env_id in np.flatnonzero(mask):
                reference.reset(env_id)
                assert info["seeds"][env_id] == reference.expected[env_id][4]["seeds"]
            reference.check_frames(obs)
            assert (info["_seeds"] == mask).all()
    return batch, deaths


def started(count, seed=0, mode=AutoresetMode.NEXT_STEP, env_id=SCORE, vector=None, **arguments):
    envs = make_vec(count, env_id, autoreset_mode=mode, **arguments, **(vector or {}))
    reference = Reference(count, env_id, mode, **arguments)
    reference.reset_all(seed)
    reference.check_frames(envs.reset(seed=seed)[0])
    return envs, reference


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("threads", "arrays"), [(1, "fresh"), (2, "reused"), (3, "registered"), (5, "fresh")])
def test_every_key_matches_across_episodes(mode, threads, arrays):
    settings = {"observation_keys": ALL_KEYS, "max_episode_steps": 25, "character": "@"}
    envs = make_vec(5, num_threads=threads, autoreset_mode=mode, copy=arrays != "reused", **settings)
    buffers = nlewrap.allocate(ALL_KEYS, 5) if arrays == "registered" else None
    reference = Reference(5, mode=mode, **settings)
    reference.reset_all(7)
    first, _ = envs.reset(seed=7, options={"buffers": buffers})
    reference.check_frames(first)
    (obs, *_), _ = play(envs, reference, 80)
    assert reference.episodes >= 15
    for key in ALL_KEYS:
        assert np.shares_memory(obs[key], first[key]) == (arrays != "fresh")
        assert buffers is None or obs[key] is buffers[key]


@pytest.mark.parametrize("threads", [2, 4])
def test_uneven_work_changes_no_game(threads):
    """Half of the games only press Enter, and the halves swap. Idle threads take games over, if they are quick.

    That is up to the scheduler. test_a_stuck_game_holds_up_no_other is where games must change lanes.
    """
    vector = {"num_threads": threads, "copy": False}
    envs, reference = started(40, vector=vector, observation_keys=ALL_KEYS, max_episode_steps=50)
    rng, first_half = np.random.default_rng(0), np.arange(40) < 20
    for step in range(80):
        actions = np.where(first_half == (step % 20 < 10), rng.integers(envs.single_action_space.n, size=40), 0)
        batch = envs.step(actions)
        reference.step_all(actions)
        reference.check(batch)
    assert reference.episodes >= 40


@pytest.mark.parametrize("mode", MODES)
def test_games_that_end_by_themselves(mode):
    # The keys to quit, and to say yes.
    settings = {"actions": [*b"hjkly", 0xF1], "allow_all_yn_questions": True, "observation_keys": ALL_KEYS}
    envs, reference = started(4, mode=mode, vector={"copy": False}, **settings)
    assert play(envs, reference, 150)[1] >= 5


@pytest.mark.parametrize("task", internals.TASK_CLASSES)
def test_every_task(task):
    envs, reference = started(3, env_id=f"nlewrap/{task}-v0", max_episode_steps=40)
    play(envs, reference, 90)
    assert envs.action_space == batch_space(reference.envs[0].action_space, 3)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_infos_are_laid_out_as_gymnasiums_own(mode):
    settings = {"actions": [*b"hy", 0xF1], "allow_all_yn_questions": True, "observation_keys": FEW_KEYS}
    ours = make_vec(3, autoreset_mode=mode, **settings)
    theirs = gym.make_vec(SCORE, 3, "sync", {"autoreset_mode": mode}, **settings)

    def compare(info, expected):
        for key, values in expected.items():
            if key == "final_info":
                compare(info[key], values)
            elif key == "final_obs":
                assert [one is None for one in info[key]] == [one is None for one in values]
            elif key.lstrip("_") != "killer":  # ours is masked until there is one
                mask = expected.get(f"_{key}", slice(None))
                assert info[key][mask].tolist() == values[mask].tolist(), key

    compare(ours.reset(seed=1)[1], theirs.reset(seed=1)[1])
    endings = 0
    for actions in np.random.default_rng(0).integers(3, size=(60, 3)):
        batch, expected = ours.step(actions), theirs.step(actions)
        for array, other in zip(batch[1:4], expected[1:4], strict=True):
            assert array.dtype == other.dtype
            assert (array == other).all()
        compare(batch[4], expected[4])
        endings += batch[2].sum()
    assert endings >= 3


def test_fresh_results_are_safe_to_keep():
    envs, _ = started(3, max_episode_steps=4, mode=AutoresetMode.SAME_STEP)
    kept = [(batch := envs.step([1, 2, 3]), pickle.dumps(batch)) for _ in range(10)]
    envs.close()
    assert all(pickle.dumps(batch) == before for batch, before in kept)


def test_seeds_and_characters_for_each_env():
    characters = ["val-dwa-law-fem", "wiz-elf-cha-mal", "val-dwa-law-fem"]
    envs, reference = make_vec(3, character=characters), Reference(3, characters=characters)
    for env_id, seed in enumerate([5, 2**70, 5]):
        reference.reset(env_id, seed)
    obs, info = envs.reset(seed=[5, 2**70, 5])
    reference.check_frames(obs)
    assert info["role"].tolist() == ["val", "wiz", "val"]
    seeds = [nlewrap.Seeds(1, 2), None, nlewrap.Seeds(3, 4, 5)]
    for env_id in range(3):
        reference.reset(env_id, options={"seeds": seeds[env_id]})
    reference.check_frames(envs.reset(options={"seeds": seeds})[0])
    play(envs, reference, 10)


def test_autoresets_draw_from_the_seed_pool():
    envs, _ = started(2, seed_pool=[11, 12], max_episode_steps=1)
    infos = [envs.step([0, 0])[4] for _ in range(30)]
    assert {seeds.core for info in infos for seeds in info.get("seeds", ())} == {11, 12}


@pytest.mark.parametrize("reuse", [False, True])
def test_reset_mask_leaves_the_others_alone(reuse):
    envs, reference = started(4, vector={"copy": not reuse})
    play(envs, reference, 10)
    mask = np.array([True, False, False, True])
    options = {"reset_mask": mask, "buffers": nlewrap.allocate(FEW_KEYS, 4) if reuse else None}
    reference.reset(0, 50)
    reference.reset(3, 53)
    reference.check_frames(envs.reset(seed=50, options=options)[0])
    assert "reset_mask" in options
    play(envs, reference, 10)


@pytest.mark.parametrize("reuse", [False, True])
def test_observe_matches_and_changes_nothing(reuse):
    envs, reference = started(4, vector={"copy": not reuse})
    for seed, ids in enumerate([None, [3, 1], [2, 2], 0]):
        play(envs, reference, 15, seed)
        seen = envs.observe("screen_descriptions", "inv_strs", env_ids=ids)
        for index, env_id in enumerate(range(4) if ids is None else np.atleast_1d(ids)):
            assert_same_frame(reference.envs[env_id].unwrapped.observe(*seen), row(seen, index))
    out = nlewrap.allocate(["chars"], 4)
    assert envs.observe(out=out)["chars"] is out["chars"]
    assert out["chars"].any()
    with pytest.raises(ValueError, match="tty_"):
        envs.observe("tty_chars")
    play(envs, reference, 15)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda envs: envs.step([0, 1, 23]), ValueError, "action 23 for env 2"),
        (lambda envs: envs.step([0, -1, 0]), ValueError, "action -1 for env 1"),
        (lambda envs: envs.step([0.0, 1.5, 2.0]), ValueError, "integers"),
        (lambda envs: envs.step([0, 1]), ValueError, "shape"),
        (lambda envs: envs.step(None), ValueError, "actions"),
        (lambda envs: envs.send([1, 1], [0, 0]), ValueError, "repeated"),
        (lambda envs: envs.send([1, 1], [0, 3]), ValueError, "env id 3"),
        (lambda envs: envs.send([1, 99], [0, 1]), ValueError, "action 99"),
        (lambda envs: envs.send([1], [0, 1]), ValueError, "shape"),
        (lambda envs: envs.recv(), nlewrap.CallOrderError, "send"),
        (lambda envs: envs.recv(None), ValueError, "timeout"),
        (lambda envs: envs.reset(seed=[1, 2]), ValueError, "2 entries"),
        (lambda envs: envs.reset(seed=[1, 2, -3]), ValueError, "seed"),
        (lambda envs: envs.reset(seed=1.5), TypeError, "seed"),
        (lambda envs: envs.reset(options={"reset_mask": [1, 0, 0]}), ValueError, "reset_mask"),
        (lambda envs: envs.reset(options={"bufers": {}}), ValueError, "bufers"),
        (lambda envs: envs.reset(options={"buffers": nlewrap.allocate(FEW_KEYS, 2)}), ValueError, "glyphs"),
        (lambda envs: envs.reset(options={"snapshot": [*envs.snapshot([0, 0]), 7]}), TypeError, "Snapshot"),
        (lambda envs: envs.restore(envs.snapshot(0), [1, 1]), ValueError, "repeated"),
        (lambda envs: envs.snapshot([3]), ValueError, "env id"),
    ],
)
def test_a_bad_call_does_nothing(call, error, words):
    envs, reference = started(3)
    play(envs, reference, 3)
    with pytest.raises(error, match=words):
        call(envs)
    play(envs, reference, 3, seed=1)


@pytest.mark.parametrize(
    "arguments",
    [{"num_threads": 0}, {"batch_size": 3}, {"character": ["val"]}, {"character": ["val", "nobody"]}],
    ids=str,
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        make_vec(2, **arguments)


def test_python_rules_are_refused():
    class Mine(NetHackScore):
        def _reward_fn(self, *arguments):
            return 1.0

    with pytest.raises(TypeError, match="SyncVectorEnv"):
        NetHackVectorEnv(Mine, 2)


def test_steps_need_an_episode_in_every_env():
    envs = make_vec(2, autoreset_mode=AutoresetMode.DISABLED, max_episode_steps=1)
    for _ in range(2):
        with pytest.raises(gym.error.ResetNeeded):
            envs.step([0, 0])
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset()
    envs.step([0, 0])
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(gym.error.ResetNeeded, match="env 1"):
        envs.step([0, 0])
    assert envs.throughput.steps == 2


def test_throughput_leaves_out_autoresets():
    envs, _ = started(2, max_episode_steps=3)
    for _ in range(8):
        envs.step([22, 22])  # searches
    assert (envs.throughput.steps, envs.throughput.episodes) == (12, 4)
    assert 0 < envs.throughput.turns <= 12


def test_metadata_is_each_envs_own():
    made = [make_vec(1, autoreset_mode=mode) for mode in MODES]
    assert [envs.metadata["autoreset_mode"] for envs in made] == [envs.autoreset_mode for envs in made] == MODES
    assert all(envs.metadata is not NetHackScore.metadata for envs in made)


def test_spaces():
    envs = make_vec(3, observation_keys=ALL_KEYS)
    space = envs.observation_space
    assert space == batch_space(envs.single_observation_space, 3) == pickle.loads(pickle.dumps(space))
    obs, _ = envs.reset(seed=0)
    assert obs in space
    assert space.sample() in space
    assert row(obs, slice(2)) not in space
    assert envs.step(envs.action_space.sample())[0] in copy.deepcopy(space)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
@pytest.mark.parametrize("reuse", [False, True])
def test_a_copy_plays_on_as_the_original(duplicate, reuse):
    envs, reference = started(3, vector={"copy": not reuse}, max_episode_steps=12)
    play(envs, reference, 25)  # each has just been truncated
    twin, twins_reference = duplicate(envs), copy.deepcopy(reference)
    play(envs, reference, 20, seed=1)
    play(twin, twins_reference, 20, seed=2)
    assert twin.observation_space == envs.observation_space


def test_a_copy_leaves_registered_arrays_to_the_original():
    envs, buffers = make_vec(2), nlewrap.allocate(FEW_KEYS, 2)
    envs.reset(seed=0, options={"buffers": buffers})
    before, twin = copy.deepcopy(buffers), copy.deepcopy(envs)
    first, second = (twin.step([22, 22])[0] for _ in range(2))
    assert not np.shares_memory(first["blstats"], second["blstats"])
    assert_same_frame(buffers, before)


@pytest.mark.parametrize("mode", MODES)
def test_episode_statistics_agree_with_the_wrappers(mode):
    settings = {"max_episode_steps": 7, "observation_keys": FEW_KEYS}
    ours = wrappers.RecordEpisodeStatistics(make_vec(3, autoreset_mode=mode, **settings))
    theirs = wrappers.RecordEpisodeStatistics(gym.make_vec(SCORE, 3, "sync", {"autoreset_mode": mode}, **settings))
    ours.reset(seed=0)
    theirs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(23, size=(7 if mode is AutoresetMode.DISABLED else 30, 3)):
        info, _ = ours.step(actions)[4], theirs.step(actions)
        if mode is AutoresetMode.NEXT_STEP and "episode" in info:
            assert (info["episode"]["l"] == info["episode_length"]).all()
            assert np.allclose(info["episode"]["r"], info["episode_return"])
    assert len(ours.return_queue) >= 3
    assert (ours.return_queue, ours.length_queue) == (theirs.return_queue, theirs.length_queue)


@pytest.mark.parametrize("mode", MODES)
def test_infos_convert_to_a_list(mode):
    envs, twin = (make_vec(2, autoreset_mode=mode, max_episode_steps=2) for _ in range(2))
    envs = wrappers.DictInfoToList(envs)
    assert envs.reset(seed=0)[1][1] == info_row(twin.reset(seed=0)[1], 1)
    for _ in range(2):
        listed, info = envs.step([1, 2])[4][1], info_row(twin.step([1, 2])[4], 1)
        assert listed.keys() == info.keys()
        assert listed.get("final_info", listed) == info.get("final_info", info)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda envs: wrappers.NormalizeReward(envs),
        lambda envs: wrappers.ClipReward(envs, -0.001, 1),
        lambda envs: wrappers.TransformReward(envs, lambda rewards: 2 * rewards),
        lambda envs: wrappers.TransformAction(envs, lambda actions: 22 - actions),
        lambda envs: wrappers.TransformObservation(envs, lambda obs: obs | {"glyphs": obs["glyphs"] // 2}),
        lambda envs: wrappers.FilterObservation(envs, ["blstats"]),
        lambda envs: wrappers.FlattenObservation(envs),
        lambda envs: wrappers.NormalizeObservation(wrappers.FlattenObservation(envs)),
    ],
)
def test_wrappers_give_what_they_give_on_gymnasiums_own(wrap):
    settings = {"max_episode_steps": 5, "observation_keys": FEW_KEYS}
    ours, theirs = wrap(make_vec(3, **settings)), wrap(gym.make_vec(SCORE, 3, "sync", **settings))
    np.testing.assert_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    for actions in np.random.default_rng(0).integers(23, size=(14, 3)):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])
    ours.close()
    assert ours.unwrapped.closed
