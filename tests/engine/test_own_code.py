"""A lane's code is rewritten for a game that has it to itself.

Only the first games of a process are near enough to the lane for that, so each script runs in a fresh one.
"""

import platform

import child
import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only that processor has detours to bypass")

PRELUDE = """
    import hashlib, os, resource
    import internals, key_logs, nlewrap

    KEYS = ("glyphs", "blstats", "message", "inv_strs", "tty_chars", "screen_descriptions")

    def play(game, keys):
        digest = hashlib.sha256()
        for key in keys:
            frame, done = game.step(key)
            digest.update(b"".join(frame[name].tobytes() for name in KEYS[:-1]))
            if done:
                break
        return digest.digest(), frame["screen_descriptions"].tobytes()

    def start(log, plain=""):
        os.environ["NLEWRAP_PLAIN"] = plain
        return log.start(KEYS)[0]

    def had_own_code(game):
        return "own_code" in internals.paths_taken(game)
"""


@pytest.mark.parametrize("name", ["games/bot-22", "games/tour-103", "games/keyboard-205"])
def test_it_plays_the_same_game(name):
    script = f"""
        log = key_logs.load({name!r})
        fast, plain = start(log), start(log, "own_code")
        results = []
        for game in (fast, plain):
            play(game, b"\\x1b" * 3000)  # so that a short game has it from the start
            game.reset(log.seeds)
            results.append(play(game, log.keys[:8000]))
        assert results[0] == results[1]
        assert had_own_code(fast) and not had_own_code(plain)
    """
    child.output_of(PRELUDE, script)


def test_other_games_snapshots_and_forks_can_come_at_any_time():
    script = """
        log = key_logs.load("games/bot-22")
        first, rest = log.keys[:2500], log.keys[2500:3000]
        plain = start(log, "own_code")
        expected = play(plain, first), play(plain, rest)
        other = start(log)
        for _ in range(2):
            game = start(log)
            assert play(game, first) == expected[0] and had_own_code(game)
            snapshot = game.snapshot()
            if not (forked := os.fork()):
                os._exit(play(start(log), first) != expected[0] or play(game, rest) != expected[1])
            assert os.waitpid(forked, 0)[1] == 0
            other.restore(snapshot)
            assert play(other, rest) == play(game, rest) == expected[1]
    """
    child.output_of(PRELUDE, "import warnings; warnings.simplefilter('ignore', DeprecationWarning)", script)


def test_a_host_that_refuses_to_rewrite_it():
    """Code that is writable counts towards `ulimit -d`."""
    script = """
        log = key_logs.load("games/bot-22")
        game, other = start(log), start(log)
        expected = play(other, log.keys[:2500])
        usual = resource.getrlimit(resource.RLIMIT_DATA)

        def leave_little_room():
            with open("/proc/self/status") as status:
                used = int(status.read().partition("VmData:")[2].split()[0]) << 10
            resource.setrlimit(resource.RLIMIT_DATA, (used + (2 << 20), usual[1]))

        leave_little_room()
        try:
            game.step(27)
        except nlewrap.EngineError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_DATA, usual)
        game.reset(log.seeds)
        leave_little_room()
        assert play(game, log.keys[:2500]) == expected and not had_own_code(game)
    """
    assert b"ulimit -d" in child.output_of(PRELUDE, script)
