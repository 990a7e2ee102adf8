"""NetHack's constants, keys, glyph functions, tables and raw game, under the names they have in `nle.nethack`."""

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
