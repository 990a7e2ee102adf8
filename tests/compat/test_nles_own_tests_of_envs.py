"""NLE's tests of its envs and its raw game, unedited from its wheel, under `nlewrap run`."""

import re

import nles_tests
import pytest

FAILURES = {
    "test_nethack.py::TestNetHackFurther::test_set_buffers_after_reset": "it calls NLE's private C++ object",
    "test_nethack.py::TestNethackFunctionsAndConstants::test_illegal_numbers": "our IndexError has other words",
}


@pytest.mark.long
def test_they_pass(tmp_path):
    output = nles_tests.run(tmp_path, "envs", "nethack", "system", "tiles", "profile")
    assert set(re.findall(r"^(?:FAILED|ERROR) tests/(\S+)", output, re.MULTILINE)) == FAILURES.keys(), output
    assert "2 failed, 186 passed" in output, output[-300:]
