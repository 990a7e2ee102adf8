"""PyTorch's tensors as buffers, and infos as tensors."""

import gymnasium as gym
import needs
import numpy as np
import pytest
from vector_reference import MODES, SCORE, make_vec

torch = needs.module("torch")
SEARCH = 22
MOVES = [lambda tensor: tensor.share_memory_(), lambda tensor: tensor.set_(tensor.clone())]


@pytest.mark.parametrize("move", [*MOVES, lambda tensor: tensor.resize_(10**6).resize_(27)])
def test_a_tensor_that_moves_gets_frames(move):
    env, tensor = gym.make(SCORE, observation_keys=["blstats"]), torch.zeros(27, dtype=torch.int64)
    env.reset(seed=0, options={"buffers": {"blstats": tensor}})
    move(tensor)
    for _ in range(3):
        assert env.step(SEARCH)[4]["turns"] == tensor[20] > 1
    tensor.resize_(3)
    with pytest.raises(ValueError, match="changed its shape"):
        env.step(SEARCH)


@pytest.mark.parametrize("judge", [None, lambda obs, rewards, ids: (rewards, None)])
@pytest.mark.parametrize("move", MOVES)
def test_a_tensor_that_moves_with_steps_in_flight(move, judge):
    envs = make_vec(4, observation_keys=["blstats"], judge=judge, max_episode_steps=4, autoreset_mode="SameStep")
    tensor = torch.zeros((4, 27), dtype=torch.int64)
    envs.reset(seed=0, options={"buffers": {"blstats": tensor}})
    for call in (
        lambda: (envs.send([SEARCH] * 4), move(tensor), envs.recv()),
        lambda: envs.step([SEARCH] * 2, [3, 1]),
        *[lambda: envs.step([SEARCH] * 4)] * 3,
        envs.reset,
    ):
        call()
        assert np.array_equal(tensor.numpy(), envs.observe("blstats")["blstats"])


def arrays_in(value):
    if isinstance(value, dict | tuple):
        return [array for one in (value.values() if isinstance(value, dict) else value) for array in arrays_in(one)]
    return [value] if isinstance(value, np.ndarray) else []


@pytest.mark.parametrize("infos", ["full", "numeric"])
@pytest.mark.parametrize("mode", MODES[:2])
def test_every_array_is_contiguous_and_numeric_infos_pass_through_dlpack(mode, infos):
    envs = make_vec(3, infos=infos, autoreset_mode=mode, max_episode_steps=2)
    results = [envs.reset(seed=0), *(envs.step([1] * 3) for _ in range(4)), envs.step([1, 1], [2, 0])]
    results.append(envs.reset(options={"reset_mask": np.array([True, False, True])}))
    for _ in range(3):
        envs.send([1] * 3)
        results += [envs.recv(batch_size=2), envs.recv(batch_size=1)]
    for array in arrays_in(tuple(results)):
        assert array.flags.c_contiguous
        if infos == "numeric":  # the older protocol, which JAX uses, refuses what is read-only
            assert np.array_equal(torch.from_dlpack(array.__dlpack__()).numpy(), array)
