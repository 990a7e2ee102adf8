"""A player that is good enough to win most of MiniHack's tasks now and then."""

import random
import re

import numpy as np

from nlewrap import nethack

MOVES = {"h": (-1, 0), "j": (0, 1), "k": (0, -1), "l": (1, 0), "y": (-1, -1), "u": (1, -1), "b": (-1, 1), "n": (1, 1)}
KICK, PRAY = chr(nethack.Command.KICK), chr(nethack.Command.PRAY)
# What to try on arriving at each kind of thing.
USES = {"%": "e", "!": ",q", "?": ",r", "/": ",z", "(": ",a", ")": ",w", "[": ",W", "=": ",P", '"': ",P", "_": PRAY}
ROCK = nethack.GLYPH_CMAP_OFF
SOLID, DOORS, LIQUIDS, SINK = {*range(12), 17, 18}, range(12, 17), (32, 34, 41), 30
LEVITATING = 0x400


class Player:
    """Call it with the env for each action of one episode. `noise` is the share of them that are random."""

    def __init__(self, seed, noise=0.03):
        self.rng, self.noise = random.Random(seed), noise
        self.todo, self.path, self.seen, self.things = [], [], set(), {}

    def __call__(self, env):
        keys = [chr(key) for key in env.actions]
        key = self._key(env, keys) if self.rng.random() >= self.noise else None
        return keys.index(key) if key in keys else self.rng.randrange(len(keys))

    def _key(self, env, keys):
        obs = env.observe("glyphs", "chars", "blstats", "message", "internal", "inv_oclasses")
        here, said = tuple(obs["blstats"][:2].tolist()), obs["message"].tobytes().decode("latin-1")
        if obs["internal"][1]:
            letter = re.search(r"(\w) or \?\*", said)
            return letter[1] if letter else "r" if "[rl]" in said else self._aim(obs, here) if "direc" in said else "y"
        self.seen.add(here)
        self.todo += [key for key in self.things.pop(here, "") if key in keys]
        if "is locked" in said:
            self.todo = ["a" if "a" in keys and KICK not in keys else KICK]
        elif "z" in keys and nethack.WAND_CLASS in obs["inv_oclasses"] and self.rng.random() < 0.2:
            self.todo.append("z")
        elif "in vain" in said:
            self.todo, self.path = self.rng.choices("hjkl", k=3), []
        if self.todo:
            return self.todo.pop(0)
        if not self.path or self.path[-1][0] != here:
            self.path = self._plan(obs, here, keys)
        return self.path.pop()[1] if self.path else None

    def _aim(self, obs, here):
        """At a door alongside, or else at the nearest monster."""
        for key, (dx, dy) in MOVES.items():
            if obs["chars"][(here[1] + dy) % 21, (here[0] + dx) % 79] == ord("+"):
                return key
        away = np.argwhere(obs["glyphs"] < nethack.GLYPH_PET_OFF)[:, ::-1] - here
        ways = [tuple(np.sign(step)) for step in sorted(away.tolist(), key=lambda step: max(map(abs, step)))[1:]]
        return next((key for key, way in MOVES.items() if [way] == ways[:1]), "l")

    def _plan(self, obs, here, keys):
        """Pairs of a cell and the move from it, last first: to a thing, the stairs, a monster or new ground."""
        floats = obs["blstats"][nethack.NLE_BL_CONDITION] & LEVITATING
        free, doors, stairs, monsters = set(), set(), set(), set()
        ys, xs = np.nonzero(obs["glyphs"] != ROCK)
        cells = zip(xs.tolist(), ys.tolist(), strict=True)
        for cell, glyph, char in zip(
            cells, obs["glyphs"][ys, xs].tolist(), obs["chars"][ys, xs].tobytes().decode("latin-1"), strict=True
        ):
            feature = glyph - ROCK
            if feature in SOLID or (feature in LIQUIDS and not floats):
                continue
            free.add(cell)
            if feature in DOORS or char == ">" or glyph < nethack.GLYPH_PET_OFF:
                (doors if feature in DOORS else stairs if char == ">" else monsters).add(cell)
            elif (char in USES or feature == SINK) and cell not in self.seen:
                self.things[cell] = USES.get(char, "q")
        came, order = {here: None}, [here]
        moves = [(key, *way) for key, way in MOVES.items() if key in keys]
        for cell in order:
            for key, dx, dy in moves:
                to = cell[0] + dx, cell[1] + dy
                if to in free and to not in came and not (dx and dy and (cell in doors or to in doors)):
                    came[to] = cell, key
                    order.append(to)
        wishes = self.things, stairs, monsters, free - self.seen
        goal, path = next((cell for wish in wishes for cell in order[1:] if cell in wish), here), []
        while came[goal]:
            path.append(came[goal])
            goal = path[-1][0]
        return path[-6:]
