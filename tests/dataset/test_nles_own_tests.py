"""NLE's tests of `nle.dataset`, unedited from its wheel, on `nlewrap.dataset`."""

import nles_tests
import pytest


@pytest.mark.long
def test_they_pass(tmp_path):
    output = nles_tests.run(tmp_path, "converter", "dataset", "db", "populate_db")
    assert output.splitlines()[-1].startswith("46 passed, 1 skipped"), output
