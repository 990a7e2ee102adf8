"""Views and their wrappers in older pickles."""

from typing import Any

from nlewrap._util.pickling import stand_in, upgrades
from nlewrap.views import language, text
from nlewrap.views._describer import GameDescriber
from nlewrap.views._text_envs import ActionText

stand_in(text.__name__, _Writer=GameDescriber)
stand_in(language.__name__, _ActionText=ActionText)


@upgrades("text writer", 1)
def _drop_old_wording(values: dict[str, Any]) -> None:
    values.pop("with_place", None)
