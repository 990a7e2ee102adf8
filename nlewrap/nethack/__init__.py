"""NetHack's constants, keys, glyph functions, tables and raw game, under the names they have in `nle.nethack`."""

import typing as _typing

from nlewrap._gamedata import lookups as _lookups
from nlewrap._gamedata.constants import *  # noqa: F403
from nlewrap._gamedata.glyphs import *  # noqa: F403
from nlewrap._gamedata.tables import *  # noqa: F403
from nlewrap._gamedata.terminal import *  # noqa: F403
from nlewrap._gamedata.tile_numbers import glyph2tile as glyph2tile
from nlewrap.nethack import nethack as nethack
from nlewrap.nethack.actions import *  # noqa: F403
from nlewrap.nethack.nethack import NETHACKOPTIONS as NETHACKOPTIONS
from nlewrap.nethack.nethack import OBSERVATION_DESC as OBSERVATION_DESC
from nlewrap.nethack.nethack import Nethack as Nethack

# Our own names are found on request. So `import *`, here or under `nlewrap run`, brings only NLE's, and can't replace
# one of a program's own.
_OURS = ("ArmorSlot", "ObjectFacts", "object_facts", *(name for name in vars(_lookups) if name.startswith("S_")))

if _typing.TYPE_CHECKING:
    from nlewrap._gamedata.lookups import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in _OURS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_lookups, name)


def __dir__() -> list[str]:
    return [*globals(), *_OURS]
