"""What the build refuses, and what it puts in a wheel."""

import importlib.util
import platform
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import internals
import needs
import pytest

ROOT = Path(__file__).parents[2]
NOTICES = ("LICENSE", "NOTICE", "licenses/bzip2.txt", "licenses/fcontext.txt", "licenses/libtmt.txt")
SCRIPTS = ("pyproject.toml", "setup.py")
LIBRARY = (internals.ENGINE_FOLDER / "libnethack.bin").read_bytes()


@pytest.fixture
def build(monkeypatch):
    needs.nle()  # as every build does
    monkeypatch.chdir(ROOT)
    return runpy.run_path("native/setup/extension.py")


@pytest.fixture
def checkout(tmp_path):
    needs.nle()
    folder = tmp_path / "checkout"
    for name in ("licenses", "native", "nlewrap"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("_engine", "*.so", "__pycache__"))
    for name in ("LICENSE", "NOTICE", "MANIFEST.in", "README.md", *SCRIPTS):
        shutil.copyfile(ROOT / name, folder / name)
    return folder


def with_one_bit_changed(build):
    at = LIBRARY.index(build["code_section"](LIBRARY)[:4096]) + 100_000
    return LIBRARY[:at] + bytes([LIBRARY[at] ^ 1]) + LIBRARY[at + 1 :]


def test_only_this_processors_engine_is_accepted(build):
    build["check_engine"](LIBRARY, platform.machine())
    (other,) = {"x86_64", "aarch64"} - {platform.machine()}
    wrong = [with_one_bit_changed(build), LIBRARY[:100_000], b"", b"\xff" * 100]
    for library, processor in [(LIBRARY, other), *((library, platform.machine()) for library in wrong)]:
        with pytest.raises(SystemExit, match="fingerprint"):
            build["check_engine"](library, processor)


def test_the_build_stops_at_another_engine(build, checkout):
    """The working folder is first on the path, so the nle put there is the one found."""
    (checkout / "nle-1.3.0.dist-info").mkdir()
    (checkout / "nle-1.3.0.dist-info/METADATA").write_text("Name: nle\nVersion: 1.3.0\n")
    (checkout / "nle").mkdir()
    (checkout / "nle/libnethack.so").write_bytes(with_one_bit_changed(build))
    done = subprocess.run([sys.executable, "setup.py", "build_ext"], cwd=checkout, capture_output=True, text=True)
    assert done.returncode == 1
    assert "its fingerprint is" in done.stderr


def test_return_addresses_are_not_signed_on_aarch64(build):
    assert "-mbranch-protection=none" in build["compiler_flags"]("aarch64")


def test_the_extension_needs_no_glibc_after_2_28():
    versions = re.findall(rb"GLIBC_2\.(\d+)", Path(importlib.util.find_spec("nlewrap._cffi").origin).read_bytes())
    assert 2 <= max(map(int, versions)) <= 28


def test_the_licence_is_the_engines_own():
    assert (ROOT / "LICENSE").read_bytes() == (internals.ENGINE_FOLDER / "license").read_bytes()


@pytest.mark.long
def test_a_wheel_made_from_the_sdist_has_the_notices_and_the_source(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("NLEWRAP_CFLAGS", "-O0")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", checkout]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (path,) = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        contents = {name: wheel.read(name) for name in wheel.namelist()}
    notices = {
        name.partition(".dist-info/licenses/")[2]: text for name, text in contents.items() if "/licenses/" in name
    }
    assert notices == {name: (ROOT / name).read_bytes() for name in NOTICES}
    source = {name.removeprefix("nlewrap/_source/"): text for name, text in contents.items() if "/_source/" in name}
    expected = [
        *(ROOT / "native").rglob("*.[ch]"),
        *(ROOT / "native").rglob("*.py"),
        *(ROOT / name for name in SCRIPTS),
    ]
    assert source == {str(path.relative_to(ROOT)): path.read_bytes() for path in expected}
    assert contents["nlewrap/_engine/libnethack.bin"] == LIBRARY
    assert [name for name in contents if name.endswith(".so")] == ["nlewrap/_cffi.abi3.so"]
