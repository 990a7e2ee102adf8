"""Envs, vector envs and games in pickles of version 1."""

from typing import Any

from nlewrap._core.starts import Starts
from nlewrap._gamedata import constants, tables
from nlewrap._util.pickling import builders, stand_in, upgrades

builders["origins"] = Starts
stand_in("nlewrap.nethack.constants", game_end_types=constants.game_end_types)
stand_in("nlewrap.nethack.tables", **{name: getattr(tables, name) for name in tables.__all__})


@upgrades("core", 1)
@upgrades("pool", 1)
def _rename_origins(values: dict[str, Any]) -> None:
    values["starts"] = values.pop("origins", None)
