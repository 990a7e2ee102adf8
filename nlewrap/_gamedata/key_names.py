"""What the keys are called in words."""

from nlewrap._gamedata import actions as keys

COMPASS = {"N": "north", "E": "east", "S": "south", "W": "west"}
COMPASS |= {one + other: COMPASS[one] + COMPASS[other] for one in "NS" for other in "EW"}
MOVES: dict[str, int] = {
    **{COMPASS[key.name]: key for key in keys.CompassDirection},
    **{f"run {COMPASS[key.name]}": key for key in keys.CompassDirectionLonger},
}
# Each has the key that does it by default.
NAMES: dict[str, int] = {
    **MOVES,
    **{
        key.name.lower().removeprefix("num_"): key
        for group in (keys.MiscDirection, keys.MiscAction, keys.Command, keys.TextCharacters, keys.UnsafeActions)
        for key in group
    },
    "enter": keys.MiscAction.MORE,
    "cancel": keys.Command.ESC,
}
WIZARD_NAMES = NAMES | {key.name.lower(): key for key in keys.WizardCommand}
# These name a key, and not a command.
LITERAL = {"more", "enter", "esc", "cancel", *(key.name.lower().removeprefix("num_") for key in keys.TextCharacters)}
