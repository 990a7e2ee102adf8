"""The snippets in docs/trajectories.md, run in order."""

import re
import sys
import types
from pathlib import Path

import numpy as np


def test_the_snippets_run_and_bootstrap_from_the_right_frames(monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "trajectories.md").read_text()
    # In a module, so that pickle can find the page's functions.
    monkeypatch.setitem(sys.modules, "page", types.ModuleType("page"))
    names = vars(sys.modules["page"])
    for snippet in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(snippet, names)
    rollout, value = names["rollout"], names["value"]
    finals, expected = iter(value(rollout.final_obs)), np.zeros(rollout.rewards.shape)
    for env_id, t in np.argwhere(rollout.traj_ids >= 0):
        if rollout.terminated[env_id, t] or rollout.truncated[env_id, t]:
            expected[env_id, t] = next(finals) * (not rollout.terminated[env_id, t])
        elif t + 1 == rollout.lengths[env_id]:
            expected[env_id, t] = value(rollout.next_obs)[env_id]
        else:
            expected[env_id, t] = value(rollout.obs)[env_id, t + 1]
    assert rollout.truncated.any()
    assert np.array_equal(names["next_values"], expected)
    assert len(names["episodes"]) == 10
