"""Stacking several collectors' rollouts, as the collector on Ray does."""

import numpy as np
from internals import joining
from vector_reference import make_vec

import nlewrap


def test_memory_comes_round_only_once_the_caller_has_let_go():
    collectors = [nlewrap.Collector(make_vec(2), lambda obs, ids: ids + 1, seed) for seed in (0, 2)]
    frames, kept, addresses = joining.FreshLike(), [], set()
    for turn, steps in enumerate([3] * 12 + [5, 3]):
        parts = [collector.collect(steps) for collector in collectors]
        glyphs = joining.joined_rollouts(parts, frames).obs["glyphs"]
        expected = np.concatenate([part.obs["glyphs"] for part in parts])
        np.testing.assert_array_equal(glyphs, expected)
        if turn % 5 == 0:
            kept.append((glyphs[1:], expected[1:]))
        addresses.add(glyphs.ctypes.data)
    assert all(np.array_equal(*pair) for pair in kept)
    assert len(addresses) < 9 and not glyphs.flags.owndata
