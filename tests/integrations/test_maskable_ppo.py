"""sb3-contrib's MaskablePPO, on commands."""

import needs
import numpy as np

MaskablePPO = needs.module("sb3_contrib").MaskablePPO

from nlewrap.commands import SIZES  # noqa: E402
from nlewrap.integrations.sb3 import make_vec_env  # noqa: E402


def test_it_trains_and_gives_only_allowed_verbs():
    env = make_vec_env("nlewrap/NetHackCommands-v0", 4, seed=0, observation_keys=("hero", "verb_mask", "question"))
    model = MaskablePPO(
        "MultiInputPolicy", env, n_steps=32, batch_size=64, n_epochs=1, policy_kwargs={"net_arch": [8]}, seed=0
    )
    before = model.policy.action_net.weight.detach().clone()
    model.learn(256)
    assert not before.equal(model.policy.action_net.weight)
    buffer = model.rollout_buffer
    verbs, allowed = (
        buffer.actions.reshape(-1, 4)[:, 0].astype(int),
        buffer.observations["verb_mask"].reshape(-1, SIZES[0]),
    )
    assert allowed[np.arange(len(verbs)), verbs].all() and not allowed.all()
    assert len(set(verbs)) > 10
