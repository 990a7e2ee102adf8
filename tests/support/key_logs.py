"""The recorded games in data/logs/."""

import gzip
import json
import platform
from pathlib import Path
from typing import NamedTuple

import pytest

import nlewrap
from nlewrap.nethack import NETHACKOPTIONS

FOLDER = Path(__file__).parents[1] / "data" / "logs"
GAMES = sorted(f"games/{path.name.removesuffix('.json.gz')}" for path in (FOLDER / "games").iterdir())
FAULTS = sorted(f"faults/{path.name.removesuffix('.json.gz')}" for path in (FOLDER / "faults").iterdir())

as_recorded = pytest.mark.skipif(platform.machine() != "x86_64", reason="the keys play another game on this processor")


class Log(NamedTuple):
    settings: dict  # the arguments of Game
    seeds: nlewrap.Seeds
    keys: bytes

    def start(self, observation_keys=nlewrap.OBSERVATION_KEYS, **more):
        """Returns a Game and its first frame."""
        game = nlewrap.Game(observation_keys, **self.settings, **more)
        return game, game.reset(self.seeds)


def load(name):
    log = json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))
    # Some were played with a role among their options, which NLE ignores outside wizard mode.
    extra = [option for option in log.get("extra_options", ()) if log["wizard"] or not option.startswith("role:")]
    options = (*NETHACKOPTIONS, *extra)
    settings = {"character": log["character"], "wizard": log["wizard"], "options": options}
    return Log(settings, nlewrap.Seeds(log["core"], log["disp"], clock=log["clock"]), bytes.fromhex(log["keys"]))
