"""Pickles of results: what the releases stored, and what they name."""

import pickle
import re
from pathlib import Path

import child
import pytest
from collecting import Policy, make_envs
from key_logs import as_recorded

import nlewrap


@as_recorded
@pytest.mark.parametrize("release", ["e456351", "054d32a"])
def test_a_releases_ray_episodes_are_todays_with_neither_ray_nor_nlewrap_imported(release):
    path = Path(__file__).parents[1] / "data" / f"released-{release}" / "ray-episodes.pickle.gz"
    script = f"""
import gzip, pickle, sys
episode = pickle.loads(pickle.dumps(pickle.load(gzip.open({str(path)!r}))))[1]
import nlewrap
assert isinstance(episode, nlewrap.Episode) and "ray" not in sys.modules
assert (episode.final_obs["blstats"] == episode.obs["blstats"][6]).all()
assert episode.seeds == (episode.outcome.replay and episode.outcome.replay.seeds)
print(episode.outcome.seed, episode.info["episode_length"], episode.terminated.sum(), *episode.truncated.nonzero()[0])
print(nlewrap.summarize([episode.outcome]).overall.episodes)
"""
    assert child.output_of(script).split() == b"2 6 0 5 1".split()


def test_pickles_name_nothing_private():
    collector = nlewrap.Collector(make_envs(), Policy(), seed=0)
    results = collector.collect(3), collector.episodes(2), collector.throughput
    outcomes = nlewrap.evaluate(make_envs(), Policy(), range(2))
    names = re.findall(r"\bc(nlewrap\S*)\n(\S+)", str(pickle.dumps((collector, results, outcomes), 0), "latin-1"))
    assert ("nlewrap.rollouts.results", "Episode") in names
    assert [name for name in names if "._" in ".".join(name)] == []
