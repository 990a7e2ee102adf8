"""Views and their wrappers in older pickles."""

from typing import Any

from nlewrap._util.pickling import stand_in, upgrades
from nlewrap.views import text
from nlewrap.views._describer import GameDescriber

stand_in(text.__name__, _Writer=GameDescriber)


@upgrades("text writer", 1)
def _drop_old_wording(values: dict[str, Any]) -> None:
    values.pop("with_place", None)
