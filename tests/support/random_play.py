"""Keys to press, at random or in wizard-mode scripts."""

import random

import nlewrap

ESCAPE = b"\x1b"
TO_FIRST_TURN = b" " * 5 + ESCAPE  # past the choice of character and the greeting
MOVES = b"hjklyubn"
# Left out: saving, quitting and going up, which can end a game early, and ^P, on which NLE can crash.
KEYBOARD = bytes(key for key in (*range(32, 127), *b"\r\x04\x0f\x12\x14\x18\x1b") if key not in b"S!<")
_WEIGHTED = MOVES * 14 + MOVES.upper() * 3 + b" \r\x1b" * 10 + b">,s" * 3 + KEYBOARD

WITHOUT_TERMINAL = tuple(key for key in nlewrap.OBSERVATION_KEYS if not key.startswith(("tty_", "screen_")))
TASKS = tuple(
    f"NetHack{name}"
    for name in ("", "Score", "Staircase", "StaircasePet", "Oracle", "Gold", "Eat", "Scout", "Challenge")
)


def random_keys(seed, count, choices=_WEIGHTED):
    """Mostly moves, with the rest of the keyboard mixed in."""
    return bytes(random.Random(seed).choices(choices, k=count))


def wish(what):
    return b"\x17" + what.encode() + b"\r" + ESCAPE * 2


def go_to_level(level):
    return b"\x16" + str(level).encode() + b"\r" + ESCAPE * 3


def press(game, keys):
    """Returns the last frame. The game must survive the keys."""
    for key in keys:
        frame, done = game.step(key)
        assert not done
    return frame


def text_of(array):
    return array.tobytes().rstrip(b"\0").decode("utf-8", "replace")
