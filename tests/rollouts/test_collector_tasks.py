"""Users' own tasks through the collector: judges, starts, numeric infos and the game's record."""

import contextlib
import pickle

import gymnasium as gym
import internals
import numpy as np
import pytest
from collecting import AS_THE_JUDGE, Policy, check_results, judge, make_envs

import nlewrap


class FailingJudge:
    def __init__(self, failures):
        self.failures, self.calls = failures, 0

    def __call__(self, *batch):
        self.calls += 1
        if self.calls in self.failures:
            raise ZeroDivisionError
        return judge(*batch)


@pytest.mark.parametrize("failures", [(), (1, 9, 10, 11, 40, 42)])
@pytest.mark.parametrize(("batch_size", "share"), [(4, None), (4, 0.5), (1, None)])
def test_a_judge_is_followed_and_loses_nothing_when_it_raises(failures, batch_size, share):
    collector = nlewrap.Collector(make_envs(judge=FailingJudge(failures), batch_size=batch_size), Policy(), seed=0)
    results, raised = [], 0
    while len(results) < 6:
        try:
            results.append(collector.episodes(3) if len(results) % 2 else collector.collect(12, share))
        except ZeroDivisionError:
            raised += 1
            if not collector.envs.in_flight:
                collector = pickle.loads(pickle.dumps(collector))
    assert raised == len(failures)
    policy = collector.policy
    results.append(collector.collect(int(policy.positions.max()) + 1))
    # Each action that the policy gave was played, so it was never asked twice.
    assert check_results(results, policy, rules=AS_THE_JUDGE).tolist() == policy.positions.tolist()


def test_a_judge_that_raises_while_a_failed_policys_steps_come_in():
    policy, failing = Policy(), FailingJudge((2,))
    turns = iter([policy, lambda obs, ids: 1 / 0])
    collector = nlewrap.Collector(
        make_envs(judge=failing, batch_size=1), lambda *batch: next(turns, policy)(*batch), seed=0
    )
    with contextlib.suppress(ZeroDivisionError):
        collector.collect(9)
    assert failing.calls == 2
    assert check_results([collector.collect(9)], policy, rules=AS_THE_JUDGE).tolist() == policy.positions.tolist()


@pytest.mark.parametrize("batch_size", [4, 2])
def test_numeric_infos_change_only_the_infos(batch_size):
    full, numeric = (
        nlewrap.Collector(make_envs(infos=infos, batch_size=batch_size), Policy(), seed=0).collect(60)
        for infos in ("full", "numeric")
    )
    for name in ("obs", "rewards", "terminated", "truncated", "final_obs"):
        np.testing.assert_equal(getattr(numeric, name), getattr(full, name))
    assert any(info.get("conducts") for info in full.final_infos)
    for info, numbers in zip(full.final_infos, numeric.final_infos, strict=True):
        assert all(isinstance(value, int | float) for value in numbers.values())
        assert all(numbers[key] == info[key] for key in ("points", "how", "episode_return") if key in info)


def test_a_fault_under_numeric_infos():
    collector = nlewrap.Collector(make_envs(1, infos="numeric"), Policy(), seed=0)
    internals.inject(collector.envs, "segfault", env_id=0)
    with pytest.warns(nlewrap.EngineWarning, match="NetHack failed. The episode of env 0 is truncated."):
        (episode,) = collector.episodes(1)
    assert episode.info["engine_error"] is True and episode.seeds is None


@pytest.mark.parametrize("infos", ["full", "numeric"])
def test_starts_can_change_between_calls_and_episodes_say_which_they_drew(infos):
    others = make_envs(2, character=["wiz-elf-cha-mal", "sam-hum-law-fem"])
    firsts, _ = others.reset(seed=9)
    collector = nlewrap.Collector(make_envs(infos=infos), Policy(), seed=0)
    collector.envs.set_starts(others.snapshot())
    episodes = sorted(collector.episodes(14), key=lambda episode: episode.traj_id)
    assert [episode.info.get("start_index", -1) for episode in episodes[:4]] == [-1] * 4
    assert {episode.info["start_index"] for episode in episodes[4:]} == {0, 1}
    for episode in episodes[4:]:
        assert np.array_equal(episode.obs["glyphs"][0], firsts["glyphs"][episode.info["start_index"]])


def test_a_reset_gives_each_env_its_level():
    room = 'MAZE: "room", \' \'\nGEOMETRY: center, center\nMAP\n{}\nENDMAP\nREGION: (0,0,9,0), lit, "ordinary"\n'
    levels = [room.format("." * floor + "-" * (10 - floor)) for floor in (3, 5, 8)]
    envs = gym.make_vec("nlewrap/MiniHack-Navigation-Custom-v0", 2, des_file=levels[0], max_episode_steps=2)
    collector = nlewrap.Collector(envs, Policy(2, 4), seed=0)
    collector.reset(0, {"level": levels[1:]})
    floors = (collector.collect(5).obs["chars"] == ord(".")).sum((2, 3))
    assert floors[:, ::2].tolist() == [[4] * 3, [7] * 3]  # the hero hides a cell
    with pytest.raises(ValueError, match="take_over"):
        collector.reset(options={"snapshot": envs.snapshot()})
