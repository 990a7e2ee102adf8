"""Every argument of a `Game`, an env or a vector env's games, with its default. docs/reference.md explains them."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nlewrap._core.settings.actions import Action
from nlewrap._gamedata.options import NETHACKOPTIONS
from nlewrap._util.files import StrPath
from nlewrap.levels import Level, LevelMaker
from nlewrap.observations import OBSERVATION_KEYS
from nlewrap.rules import Rules


@dataclass(frozen=True)
class GameArguments:
    """Those that say which game is played, and what is seen of it."""

    observation_keys: Iterable[str] = OBSERVATION_KEYS
    character: str = "@"
    options: Sequence[str] | None = None
    wizard: bool = False
    descriptions: str = "pure"
    rcfile: StrPath | None = None
    spawn_monsters: bool = True
    fix_moon_phase: bool = False
    data_files: Mapping[str, bytes | StrPath] | None = None
    level: Level | StrPath | LevelMaker | None = None
    obs_crop_h: int = 9
    obs_crop_w: int = 9
    obs_crop_pad: int | None = None


@dataclass(frozen=True)
class EnvArguments(GameArguments):
    """Those that every env takes too."""

    actions: Sequence[Action] | str | None = None  # every key
    texts: Sequence[str] | None = None
    max_episode_steps: float | None = None
    allow_all_yn_questions: bool = False
    allow_all_modes: bool = False
    rules: Rules | None = None
    seed_pool: Sequence[int] | None = None
    copy: bool = True
    infos: str = "full"
    render_mode: str | None = "human"
    save_ttyrec_every: int = 0
    savedir: StrPath | None = None


@dataclass(frozen=True)
class Settings(EnvArguments):
    """All that a core is made from. It adds the arguments that only some tasks take, and what the class decides."""

    penalty_mode: str = "constant"
    penalty_step: float = 0.0
    penalty_time: float = 0.0
    no_progress_timeout: float | None = None

    task: str = "Game"
    default_options: tuple[str, ...] = NETHACKOPTIONS
    subclass: str | None = None  # the name of the env's class, if that is a user's
    as_nle: bool = False  # it takes all that NLE does, and plays NLE's game
    judged_in_python: bool = False
    answered_in_python: bool = False

    def part(self, kind: Any) -> dict[str, Any]:
        """The settings that are also fields of another dataclass."""
        return {
            field.name: getattr(self, field.name) for field in dataclasses.fields(kind) if hasattr(self, field.name)
        }

    def refuse_idle(self, problem: str) -> None:
        """For an argument that would do nothing. NLE's programs pass such ones, and get no error there."""
        if not self.as_nle:
            raise ValueError(problem)


GAME_ARGUMENTS, ENV_ARGUMENTS = (
    tuple(field.name for field in dataclasses.fields(kind)) for kind in (GameArguments, EnvArguments)
)


def signature_of(positional: Sequence[str], names: Iterable[str], defaults: Mapping[str, Any]) -> inspect.Signature:
    """That of a constructor which takes these settings, some of them also by position."""
    kinds = dict.fromkeys([*positional, *names], inspect.Parameter.KEYWORD_ONLY)
    kinds |= dict.fromkeys(positional, inspect.Parameter.POSITIONAL_OR_KEYWORD)  # type: ignore[arg-type]
    return inspect.Signature(
        [
            inspect.Parameter(name, kind, default=defaults.get(name, getattr(Settings, name)))
            for name, kind in kinds.items()
        ]
    )
