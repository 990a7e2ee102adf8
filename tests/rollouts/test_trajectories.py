"""Trajectory regrouping against a plain loop."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from nlewrap.rollouts.trajectories import flatten_trajectories, split_trajectories

both_forms = pytest.mark.parametrize("regroup", [split_trajectories, flatten_trajectories])


@st.composite
def rollouts(draw):
    shape = draw(hnp.array_shapes(min_dims=1, max_dims=2, min_side=0, max_side=7))
    ids = draw(hnp.arrays(np.int64, shape, elements=st.integers(draw(st.sampled_from([-1, 0])), 2)))
    step_shape = draw(hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=3))
    dtype = draw(st.sampled_from([np.bool_, np.int16, np.float32]))
    array = np.arange(1, 1 + np.prod(shape + step_shape)).reshape(shape + step_shape).astype(dtype)
    return np.asarray(array, order=draw(st.sampled_from("CF"))), ids


def loop_over_trajectories(array, ids):
    rows = [(array, ids)] if ids.ndim == 1 else zip(array, ids, strict=True)
    for row, row_ids in rows:
        for traj_id, steps in itertools.groupby(range(len(row)), key=row_ids.__getitem__):
            if traj_id != -1:
                yield row[list(steps)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(rollouts())
def test_split_equals_the_loop(rollout):
    array, ids = rollout
    trajectories = list(loop_over_trajectories(array, ids))
    expected_mask = np.zeros((len(trajectories), max(map(len, trajectories), default=0)), bool)
    expected = np.zeros(expected_mask.shape + array.shape[ids.ndim :], array.dtype)
    for row, trajectory in enumerate(trajectories):
        expected[row, : len(trajectory)] = trajectory
        expected_mask[row, : len(trajectory)] = True

    padded, mask = split_trajectories({"x": array}, ids)

    np.testing.assert_array_equal(padded["x"], expected, strict=True)
    np.testing.assert_array_equal(mask, expected_mask, strict=True)
    assert not np.shares_memory(padded["x"], array)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(rollouts())
def test_flatten_equals_the_loop(rollout):
    array, ids = rollout
    trajectories = list(loop_over_trajectories(array, ids))

    flat, offsets = flatten_trajectories({"x": array}, ids)

    assert offsets.dtype == np.int64
    assert offsets.tolist() == [0, *itertools.accumulate(map(len, trajectories))]
    assert flat["x"].shape == (offsets[-1], *array.shape[ids.ndim :])
    for trajectory, (start, stop) in zip(trajectories, itertools.pairwise(offsets), strict=True):
        np.testing.assert_array_equal(flat["x"][start:stop], trajectory, strict=True)
    assert not np.shares_memory(flat["x"], array)


def test_nested_input_and_one_id_in_two_rows():
    arrays = {"obs": {"x": [[1, 2, 3], [4, 5, 6]]}, "none": {}}
    ids = [[0, 7, 7], [7, 7, -1]]

    padded, mask = split_trajectories(arrays, ids)
    flat, offsets = flatten_trajectories(arrays, ids)

    assert padded["obs"]["x"].tolist() == [[1, 0], [2, 3], [4, 5]]
    assert mask.tolist() == [[True, False], [True, True], [True, True]]
    assert flat["obs"]["x"].tolist() == [1, 2, 3, 4, 5]
    assert offsets.tolist() == [0, 1, 3, 5]
    assert padded["none"] == flat["none"] == {}


@both_forms
@pytest.mark.parametrize(
    ("arrays", "ids", "error", "message"),
    [
        ({"obs": {"x": np.zeros((3, 2))}}, np.zeros((2, 3), int), ValueError, r"\['obs'\]\['x'\].*\(3, 2\)"),
        ({"x": 1.0}, [0], ValueError, r"\['x'\]"),
        ({}, np.zeros((1, 1, 1), int), ValueError, "traj_ids.*shape"),
        ({}, 0, ValueError, "traj_ids.*shape"),
        ({}, [0.5], TypeError, "traj_ids.*float64"),
        (np.zeros(1), [0], TypeError, "dict of arrays"),
    ],
)
def test_bad_input_is_named(regroup, arrays, ids, error, message):
    with pytest.raises(error, match=message):
        regroup(arrays, ids)
