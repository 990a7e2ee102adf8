"""Where frames go: into the arrays given as `out`, and into the batches that the threads gather for `recv`."""

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from vector_reference import Reference, make_vec

import nlewrap

KEYS = ("glyphs", "chars_crop", "blstats", "terrain", "monsters")
SHORT = {"observation_keys": KEYS, "max_episode_steps": 5}


def started(count, mode=AutoresetMode.NEXT_STEP, **vector):
    envs, reference = make_vec(count, autoreset_mode=mode, **SHORT, **vector), Reference(count, mode=mode, **SHORT)
    reference.reset_all(3)
    envs.reset(seed=3)
    return envs, reference


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("vector", [{}, {"copy": False}, {"judge": lambda obs, rewards, ids: (rewards, None)}])
@pytest.mark.parametrize("ids", [None, [3, 0]])
@pytest.mark.parametrize("copy", [False, True])
def test_a_step_writes_into_a_slice_of_a_rollout(mode, vector, ids, copy):
    envs, reference = started(4, mode, **vector)
    rng, rows = np.random.default_rng(0), ids or range(4)
    rollout, frames = nlewrap.allocate(envs.single_observation_space, (len(rows), 14)), []
    for t in range(14):
        actions = rng.integers(23, size=len(rows))
        out = {key: array[:, t] for key, array in rollout.items()} if t % 4 else None
        batch = envs.step(actions, ids, out=out, copy=copy)
        assert out is None or np.shares_memory(batch[0]["glyphs"], out["glyphs"]) != copy
        for env_id, action in zip(rows, actions, strict=True):
            reference.step(env_id, action)
        reference.check(batch, ids)
        frames.append({key: array * (out is not None) for key, array in batch[0].items()})
    for key in KEYS:
        np.testing.assert_array_equal(rollout[key], np.stack([frame[key] for frame in frames], axis=1))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda array: array[:1], "shape"),
        (lambda array: array[::-1], "strided"),
        (lambda array: array[:, ::-1], "strided"),
        (lambda array: np.lib.stride_tricks.as_strided(array, strides=(8, 8)), "strided"),
        (lambda array: np.broadcast_to(array, array.shape), "read-only"),
        (lambda array: np.zeros(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape), "misaligned"),
    ],
)
def test_a_bad_out_steps_no_env(spoil, words):
    envs, _ = started(2)
    out, revision = nlewrap.allocate(envs.single_observation_space, (2,)), envs.revision
    with pytest.raises(ValueError, match=words):
        envs.step(np.ones(2, int), out=out | {"blstats": spoil(out["blstats"])})
    assert envs.revision == revision


def test_arrays_in_out_may_not_overlap_or_be_others():
    envs, _ = started(2)
    out = nlewrap.allocate(envs.single_observation_space, (2,))
    inside = np.ndarray(out["blstats"].shape, np.int64, out["glyphs"])
    for change, words in (
        ({"blstats": inside}, "overlap"),
        ({"blstats": [0]}, "NumPy array"),
        ({"x": inside}, "not among"),
    ):
        with pytest.raises((TypeError, ValueError), match=words):
            envs.step(np.ones(2, int), out=out | change)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.lists(st.sampled_from([None, None, None, 1, 2, 5]), min_size=25, max_size=25))
def test_batches_of_any_sizes_are_right_and_safe_to_keep(batch_size, sizes):
    envs, reference = started(5, batch_size=batch_size)
    rng, kept, ids = np.random.default_rng(0), [], np.arange(5)
    for turn, size in enumerate(sizes):
        actions = rng.integers(23, size=len(ids))
        envs.send(actions, ids)
        for env_id, action in zip(ids, actions, strict=True):
            reference.step(env_id, action)
        batch = envs.recv(batch_size=size)
        reference.check(batch, ids := batch[4]["env_id"])
        if turn % 3 == 0:
            kept.append((batch[0]["glyphs"][0], batch[0]["glyphs"][0].copy()))
    assert all(np.array_equal(*pair) for pair in kept)


def test_receiving_a_whole_batch_copies_no_frame():
    envs, _ = started(8, batch_size=4)
    envs.send(np.ones(8, int))
    assert not envs.recv()[0]["glyphs"].flags.owndata
    assert envs.recv(batch_size=3)[0]["glyphs"].flags.owndata
