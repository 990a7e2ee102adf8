"""What the Ray evaluator returns. They are apart from it, so that stored ones load where Ray is not installed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nlewrap._util.pickling import Versioned
from nlewrap.observations import Observation
from nlewrap.rollouts.results import Outcome

__all__ = ["Episode", "Outcome"]


@dataclass(frozen=True, eq=False)
class Episode(Versioned):
    """An outcome with its steps. `obs[key][t]` is what `actions[t]` was chosen on, and the last frame comes after."""

    outcome: Outcome
    obs: Observation
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
