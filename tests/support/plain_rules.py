"""A plain evaluator of rules, which shares no code with the real one.

It takes an expression as text, and the frames of an episode that was played without rules. Each term is a list, with
its value on every frame.
"""

import itertools
import operator
from typing import NamedTuple

import numpy as np

from nlewrap import nethack

KEYS = ("glyphs", "chars", "blstats", "message", "internal", "inv_strs", "screen_descriptions")


class Seen(NamedTuple):
    obs: dict
    messages: list
    key: int = -1
    reward: float = 0.0
    game_over: bool = False


def record(env, seed, keys):
    """Plays until the keys run out or the game ends."""
    env = env.unwrapped
    env.reset(seed=seed)
    frames = [Seen(env.observe(*KEYS), env.messages)]
    for key in keys:
        _, reward, terminated, _, _ = env.step(list(env.actions).index(key))
        frames.append(Seen(env.observe(*KEYS), env.messages, key, reward, terminated))
        if terminated:
            break
    return frames


class Series:
    def __init__(self, values):
        self.values = [float(value) for value in values]


def each(function):
    """Applies it frame by frame."""

    def apply(*operands):
        length = max(len(one.values) for one in operands if isinstance(one, Series))
        columns = [one.values if isinstance(one, Series) else [float(one)] * length for one in operands]
        return Series(map(function, *columns))

    return apply


_ARITHMETIC = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul")},
    "truediv": lambda a, b: a / b if b else 0,
    "and": lambda a, b: bool(a) and bool(b),
    "or": lambda a, b: bool(a) or bool(b),
}
for _name, _function in _ARITHMETIC.items():
    setattr(Series, f"__{_name}__", each(_function))
    setattr(Series, f"__r{_name}__", each(lambda b, a, function=_function: function(a, b)))
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "abs"):
    setattr(Series, f"__{_name}__", each(getattr(operator, _name)))
Series.__invert__ = each(operator.not_)


def over_time(function):
    """`function` gets the values up to and including each frame."""
    return lambda x: Series(function(x.values[: now + 1]) for now in range(len(x.values)))


def sequence(*events):
    met, values = 0, [False]
    for now in range(1, len(events[0].values)):
        met += met < len(events) and bool(events[met].values[now])
        values.append(met == len(events))
    return Series(values)


def lines_with(text, lines):
    return np.char.find(np.ascontiguousarray(lines).view(f"S{lines.shape[-1]}")[..., 0], text.encode()) >= 0


def explored(frames):
    levels = {}
    for frame in frames:
        level = tuple(frame.obs["blstats"][[nethack.NLE_BL_DNUM, nethack.NLE_BL_DLEVEL]])
        levels[level] = (frame.obs["glyphs"] != nethack.GLYPH_CMAP_OFF).sum()
        yield sum(levels.values())


def evaluate(expression, frames):
    """The expression's value after each step."""

    def read(function):
        return Series(map(function, frames))

    def stat(name):
        return read(lambda frame: frame.obs["blstats"][getattr(nethack, f"NLE_BL_{name.upper()}")])

    def shows(cells, x, y):
        places = zip(frames, x.values, y.values, strict=True)
        return Series(x in range(79) and y in range(21) and cells(frame.obs)[int(y), int(x)] for frame, x, y in places)

    def adjacent(cells):
        def is_beside(frame):
            x, y = frame.obs["blstats"][:2]
            return (np.abs(np.argwhere(cells(frame.obs)) - (y, x)).max(axis=1) == 1).any()

        return read(is_beside)

    names = {
        "stat": stat,
        "explored": Series(explored(frames)),
        "nutrition": read(lambda frame: frame.obs["internal"][7]),
        "on_stairs_down": read(lambda frame: frame.obs["internal"][4]),
        "key": read(lambda frame: frame.key),
        "steps": Series(range(len(frames))),
        "task_reward": read(lambda frame: frame.reward),
        "game_over": read(lambda frame: frame.game_over),
        "in_play": read(lambda frame: not frame.game_over),
        "pressed": lambda key: read(lambda frame: frame.key == ord(key)),
        "at": lambda x, y: (stat("x") == x) & (stat("y") == y),
        "message": lambda *texts: read(lambda frame: any(text in line for text in texts for line in frame.messages)),
        "top_line": lambda text: read(lambda frame: lines_with(text, frame.obs["message"])),
        "carrying": lambda text: read(lambda frame: lines_with(text, frame.obs["inv_strs"]).sum()),
        "chars": lambda text: lambda obs: np.isin(obs["chars"], list(text.encode())),
        "glyphs": lambda numbers: lambda obs: np.isin(obs["glyphs"], numbers),
        "described": lambda text: lambda obs: lines_with(text, obs["screen_descriptions"]),
        "count": lambda cells, on=None: read(
            lambda frame: (cells(frame.obs) & (on(frames[0].obs) if on else True)).sum()
        ),
        "adjacent": adjacent,
        "shows": shows,
        "change": over_time(lambda past: past[-1] - past[-2] if past[1:] else 0),
        "gain": over_time(lambda past: past[-1] - max(past[:-1]) if past[1:] and past[-1] > max(past[:-1]) else 0),
        "once": over_time(lambda past: bool(past[1:] and past[-1] and not any(past[1:-1]))),
        "ever": over_time(lambda past: any(past[1:])),
        "total": over_time(lambda past: list(itertools.accumulate(past[1:], initial=0.0))[-1]),
        "previous": over_time(lambda past: past[-2:][0]),
        "first": over_time(lambda past: past[0]),
        "sequence": sequence,
        "where": each(lambda condition, a, b: a if condition else b),
        "minimum": each(min),
        "maximum": each(max),
    }
    return eval(expression, names).values[1:]
