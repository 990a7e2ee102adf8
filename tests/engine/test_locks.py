"""No fault of a game leaves a lock held, ours or libc's. Each script runs in a process of its own."""

import signal

import child
import pytest

START = """
import threading, time
import internals, nlewrap
game = nlewrap.Game()
game.reset()
"""
# A lock's owner could take it again, so another thread has to try.
TAKE_THE_LOCKS = """
def take():
    time.gmtime(0)
    other = nlewrap.Game()
    other.reset()
    other.snapshot()
    print("free")
thread = threading.Thread(target=take)
thread.start()
thread.join()
"""


def test_a_stack_that_runs_out_around_libc():
    script = """
        internals.inject(game, "overflow_near_libc")
        try:
            game.step(32)
        except nlewrap.EngineError as error:
            print(error)
    """
    assert child.output_of(START, script, TAKE_THE_LOCKS) == b"NetHack failed: stack overflow\nfree\n"


def test_a_fault_inside_libc_goes_to_the_processs_own_handler():
    script = """
        internals.inject(game, "fault_in_libc")
        game.step(32)
    """
    done = child.run("import faulthandler; faulthandler.enable()", START, script)
    assert done.returncode == -signal.SIGSEGV
    assert b"Fatal Python error: Segmentation fault" in done.stderr


@pytest.mark.parametrize(
    ("pattern", "verdict"),
    [
        ("(" + "a?" * 120 + "){1000}", b"too big"),  # libc would recurse 120,000 deep
        ("(" + "a?" * 120 + "){16}", b"accepted"),
        ("(){666}", b"accepted"),
        ("a{0,1000}", b"accepted"),
        ("(" * 125 + ")" * 125, b"accepted"),
        ("(" * 250, b"Unmatched"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_patterns_that_take_libc_deepest(pattern, verdict, tmp_path):
    (tmp_path / "rc").write_text(f'MSGTYPE=hide "{pattern}"\n')
    script = f"""
        import warnings
        warnings.simplefilter("error", nlewrap.SettingWarning)
        try:
            nlewrap.Game(rcfile={str(tmp_path / "rc")!r}).reset()
            print("accepted")
        except (ValueError, nlewrap.SettingWarning) as error:
            print(error)
    """
    said, _, last = child.output_of(START, script, TAKE_THE_LOCKS).rstrip().rpartition(b"\n")
    assert verdict in said
    assert last == b"free"
