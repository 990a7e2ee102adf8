"""Running a script in a process of its own."""

import os
import secrets
import subprocess
import sys
import textwrap
from pathlib import Path

import nlewrap


def run(*parts, stdin=b""):
    script = "\n".join(map(textwrap.dedent, parts))
    no_core_dumps = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    # As much of `chance` as needs no import of ours, which is the script's to make. It must seed its own games.
    seeded = f"__import__('secrets').randbits = __import__('random').Random({secrets.randbits(64)}).getrandbits\n"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONFAULTHANDLER"}
    path = os.pathsep.join([str(Path(nlewrap.__file__).parents[1]), str(Path(__file__).parent), *sys.path])
    return subprocess.run(
        [sys.executable, "-c", no_core_dumps + seeded + script],
        input=stdin,
        capture_output=True,
        timeout=120,
        env=environment | {"PYTHONPATH": path},
    )


def output_of(*parts, stdin=b""):
    """The script must end well, and in silence."""
    done = run(*parts, stdin=stdin)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout
