"""The Challenge under commands."""

from nlewrap._core.settings.actions import COMMANDS
from nlewrap.env._built_in import built_in
from nlewrap.env.tasks import NetHackChallenge

__all__ = ["NetHackCommands"]


@built_in(
    actions=COMMANDS,
    observation_keys=("blstats", "terrain_crop", "monsters", "inventory", "spells", "hero", "message_tokens"),
)
class NetHackCommands(NetHackChallenge):
    """The Challenge's game, characters and reward, played by commands. Its limits count those."""
