"""The metrics that the field reports."""

import csv
import io
import json
import math

import numpy as np
import pytest
from collecting import SETTINGS, TASK, Policy, make_envs

import nlewrap
from nlewrap import summarize
from nlewrap.rules import Rules, steps

TABLE = {"Dlvl:1": 0.0, "Dlvl:2": 0.2, "Dlvl:50": 0.8, "Xp:1": 0.0, "Xp:2": 0.1, "Xp:3": 0.5, "Home 1": 0.4}


def ending(score=0, deepest=1, highest=1, **others):
    peaks = {"deepest_level": deepest, "highest_experience_level": highest}
    return {"end_status": 1, "score": score, "depth": 1, "episode_return": 0.0, "episode_length": 1} | peaks | others


@pytest.mark.parametrize(("count", "rank"), [(5, 0), (6, 1), (9, 2), (20, 6), (100, 40), (1000, 469)])
def test_the_median_has_the_sign_tests_interval(count, rank):
    tail = [sum(math.comb(count, k) for k in range(below)) / 2**count for below in (rank, rank + 1)]
    assert tail[0] <= 0.025 < tail[1]
    scores = np.random.default_rng(0).permutation(count) + 1
    expected = (count + 1) / 2, *((rank, count + 1 - rank) if rank else (math.nan, math.nan))
    assert summarize(map(ending, scores.tolist())).overall.median_score == pytest.approx(expected, nan_ok=True)


def test_progression_is_the_larger_entry(tmp_path):
    endings = [ending(0, 2, 2), ending(0, 2, 3), ending(0, 52, 1), ending()]
    (path := tmp_path / "table.json").write_text("\ufeff" + json.dumps(TABLE))
    for table in (TABLE, path, str(path)):
        assert summarize(endings, progression=table).overall.progression.value == pytest.approx(1.5 / 4)
    assert summarize(endings).overall.progression is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<html>", "not JSON"),
        ("[1]", "JSON object"),
        ('{"Dlvl:1": 0}', "Xp:1"),
        (json.dumps(TABLE | {"Xp:2": "0.1"}), "'Xp:2' must be a number"),
        (json.dumps(TABLE | {"Xp:2": math.nan}), "'Xp:2' must be a number"),
        (json.dumps(TABLE), "no entry 'Dlvl:3'"),
    ],
)
def test_a_bad_table_is_refused(text, cause, tmp_path):
    (tmp_path / "table").write_text(text)
    with pytest.raises(ValueError, match=cause):
        summarize([ending(deepest=3)], progression=tmp_path / "table")


def test_places_are_rates_and_what_is_missing_is_none():
    overall = summarize([ending(reached=("mines", "minetown")), ending(reached=5), ending(reached=())]).overall
    assert [one.value for one in (overall.mines, overall.minetown, overall.sokoban)] == [2 / 3, 1 / 3, 1 / 3]
    old = summarize([ending(reached=()), ending(highest=None)], TABLE).overall
    assert old.mines is old.highest_experience_level is old.progression is old.explored is None


def test_outcomes_episodes_and_infos_give_the_same_numbers():
    changes = {"rules": Rules(metrics={"steps": steps}), "character": "@"}
    outcomes = nlewrap.evaluate(TASK, Policy(), range(4), 4, **SETTINGS, **changes)
    summary = summarize(outcomes, TABLE)
    for key in ("points", "deepest_level", "highest_experience_level", "explored"):
        assert getattr(summary.overall, key).value == np.mean([one.info[key] for one in outcomes])
    assert summary.overall.metrics["steps"] == summary.overall.length
    for infos in ("full", "numeric"):
        episodes = nlewrap.Collector(make_envs(infos=infos, **changes), Policy(), seed=0).episodes(4)
        for other in (summarize(episodes, TABLE), summarize([one.info for one in episodes], TABLE)):
            assert other.rows()[0] == pytest.approx(summary.rows()[0], nan_ok=True)
            assert other.by_role.keys() == summary.by_role.keys()

    rows = summary.rows()
    csv.DictWriter(io.StringIO(), rows[0]).writerows(rows)
    assert [row["group"] for row in rows] == ["all", *summary.by_role, *summary.by_cause]
    assert (rows[0]["explored"], rows[0]["explored_low"], rows[0]["explored_high"]) == summary.overall.explored
    assert f"{summary.overall.explored:.2f}" in str(summary)
    with pytest.raises(ValueError, match=r"choose from.*median_score"):
        summary.plot("luck")
