"""Playing by commands in tests: small levels, and items by name."""

import gymnasium as gym
import numpy as np

import nlewrap
from nlewrap.commands import COMMAND_KEYS, Direction, Verb, command, sample
from nlewrap.nethack import NETHACKOPTIONS, NLE_BL_TIME

ID = "nlewrap/NetHackCommands-v0"
KEYS = ("blstats", "terrain", "distances", "monsters", "inventory", "underfoot", "hero", "inv_strs", *COMMAND_KEYS)
STEPS = dict(
    zip(list(Direction)[:8], ((0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1)), strict=True)
)
ROOM = ["-------", "|.....|", "|.....|", "|.....|", "-------"]


def level(rows, *lines, start=(1, 1), lit=True, flags="premapped"):
    width, (x, y) = max(map(len, rows)), start
    return "\n".join(
        [
            "MAZE: \"test\", ' '",
            f"FLAGS: {flags}",
            "GEOMETRY: center, center",
            "MAP",
            *(row.ljust(width) for row in rows),
            "ENDMAP",
            f'REGION: (0,0,{width - 1},{len(rows) - 1}), {"lit" if lit else "unlit"}, "ordinary"',
            f"BRANCH: ({x},{y},{x},{y}), (0,0,0,0)",
            *lines,
            "",
        ]
    )


class Player:
    """An env with its latest step. On a level of the test's own, cells count from that level's corner."""

    def __init__(
        self, rows=None, *lines, kit=None, options=("pettype:none",), start=(1, 1), seed=0, shape=None, **arguments
    ):
        if rows is not None:
            arguments["level"] = level(rows, *lines, start=start, **shape or {})
        arguments = {"character": "val-hum-law-fem", "spawn_monsters": False, "wizard": kit is not None} | arguments
        self.env = gym.make(ID, observation_keys=KEYS, options=(*NETHACKOPTIONS, *options), **arguments).unwrapped
        self.obs, self.info = self.env.reset(seed=seed, options={"wizkit_items": kit} if kit else None)
        self.corner = (0, 0) if rows is None else tuple(self.obs["blstats"][:2] - start)

    def step(self, action):
        self.obs, self.reward, self.terminated, self.truncated, self.info = self.env.step(action)
        assert not self.info["refused"], f"{action} was refused"
        return self.info["stopped"]

    def do(self, verb, item=0, direction=0, cell=None):
        """`item` is a row, or some words of an item's name."""
        row = self.row_of(item) if isinstance(item, str) else item
        return self.step(command(verb, row, direction, 0 if cell is None else tuple(np.add(cell, self.corner))))

    def choose(self, words):
        (row, *_) = [row for row, option in enumerate(self.env.question.options) if words in option]
        return self.do(Verb.CHOOSE, row)

    def press(self, keys):
        """Raw keys, for wizard mode's commands."""
        for key in keys:
            self.env.nethack.step(key)
        self.obs = self.env.observe(KEYS)

    def row_of(self, words):
        return next(row for row, name in enumerate(self.items) if words in name)

    def has(self, words):
        return any(words in name for name in self.items)

    def may(self, verb):
        return bool(self.obs["verb_mask"][verb])

    def may_go_to(self, x, y):
        return bool(self.obs["cell_mask"][y + self.corner[1], x + self.corner[0]])

    @property
    def items(self):
        return [row.tobytes().rstrip(b"\0").decode() for row in self.obs["inv_strs"] if row[0]]

    @property
    def place(self):
        return tuple((self.obs["blstats"][:2] - self.corner).tolist())

    @property
    def turn(self):
        return int(self.obs["blstats"][NLE_BL_TIME])

    @property
    def said(self):
        return " ".join(self.env.messages)


def staying_in(obs, rng):
    """`sample`, but it does not climb the stairs, which would soon end most games."""
    verbs = obs["verb_mask"].copy()
    verbs[..., [Verb.UP, Verb.GO_UP]] = False
    return sample(obs | {"verb_mask": verbs}, rng)


def random_game(env, seed, steps, **options):
    """Plays random commands. Returns each step's command and what it gave, after the first frame with None."""
    rng, played = (
        np.random.default_rng(seed),
        [(None, env.reset(options={"seeds": nlewrap.Seeds(seed, seed), **options}))],
    )
    while len(played) <= steps and not any(played[-1][1][2:4]):
        action = staying_in(played[-1][1][0], rng)
        played.append((action, env.step(action)))
    return played
