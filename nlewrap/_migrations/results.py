"""Outcomes and the Ray evaluator's episodes, as releases up to version 1 pickled them."""

from types import MappingProxyType
from typing import Any

import numpy as np

from nlewrap._util.pickling import stand_in, stored_as
from nlewrap.rollouts import results
from nlewrap.rollouts.results import Outcome

Outcome.replay = Outcome.reset_info = None  # for the first release's, which have neither

results.Rollout.extras = results.Episode.extras = MappingProxyType({})  # type: ignore[assignment]


@stored_as("nlewrap.integrations.results")
class Episode(results.Episode):
    """An episode that has only `outcome`, `obs`, `actions` and `rewards`, and works out the rest from them."""

    outcome: Outcome
    env_id = traj_id = -1

    def __getattr__(self, name: str) -> Any:
        if name in ("terminated", "truncated"):
            return np.append(np.zeros(len(self) - 1, bool), getattr(self.outcome, name))
        if name == "final_obs":
            return {key: array[-1] for key, array in self.obs.items()}
        if name == "seeds":
            return self.info.get("seeds")
        if name == "info":
            totals = {"episode_return": self.outcome.episode_return, "episode_length": len(self)}
            return (self.outcome.reset_info or {}) | self.outcome.info | totals
        raise AttributeError(name)


stand_in("nlewrap.integrations.results", Episode=Episode, Outcome=Outcome)
stand_in("nlewrap.integrations._episodes", Episode=Episode, Outcome=Outcome)
