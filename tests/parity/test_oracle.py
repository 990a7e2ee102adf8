"""The comparison that every parity test rests on."""

import numpy as np
import pytest
from oracle import assert_same_frame

FRAME = {"chars": np.zeros((2, 3), np.uint8), "misc": np.zeros(3, np.int32)}


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        ({"chars": FRAME["chars"]}, "only one frame has"),
        (FRAME | {"chars": np.zeros((3, 2), np.uint8)}, "chars has the shape"),
        (FRAME | {"chars": np.zeros((2, 3), np.int8)}, "chars has the type"),
        (FRAME | {"misc": np.array([0, 0, 1], np.int32)}, r"misc differs .* first at \(2,\)"),
    ],
    ids=["key", "shape", "type", "value"],
)
def test_any_difference_between_frames_is_found(other, complaint):
    assert_same_frame(other, {key: array.copy() for key, array in other.items()})
    for pair in ((FRAME, other), (other, FRAME)):
        with pytest.raises(AssertionError, match=complaint):
            assert_same_frame(*pair)
