"""NLE's tests of `nle.dataset`, unedited from its wheel, on `nlewrap.dataset`."""

import shutil
from pathlib import Path

import child
import needs
import pytest
from recordings import samples_folder


@pytest.mark.long
def test_they_pass(tmp_path):
    needs.nle()
    shutil.copytree(samples_folder(), tmp_path / "tests")
    files = [f"tests/test_{name}.py" for name in ("converter", "dataset", "db", "populate_db")]
    done = child.run(f"""
        import os, sys, pytest
        os.chdir({str(tmp_path)!r})
        sys.path.append({str(Path(__file__).parent)!r})
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        status = pytest.main(["-q", "-p", "nle_alias", "-p", "no:cacheprovider", "--basetemp=temp", *{files}])
        assert "nle._pyconverter" not in sys.modules
        sys.exit(status)
    """)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    assert b"46 passed, 1 skipped" in done.stdout
