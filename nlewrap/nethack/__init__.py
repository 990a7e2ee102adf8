"""NetHack's constants, keys and glyph functions, under the names they have in `nle.nethack`."""

from nlewrap.nethack import nethack as nethack
from nlewrap.nethack.actions import *  # noqa: F403
from nlewrap.nethack.constants import *  # noqa: F403
from nlewrap.nethack.glyphs import *  # noqa: F403
from nlewrap.nethack.terminal import *  # noqa: F403
