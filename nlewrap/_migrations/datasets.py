"""Data sets of replays in pickles of version 1."""

from typing import Any

from nlewrap._native.fields import Crop
from nlewrap._util.pickling import stand_in, upgrades
from nlewrap.dataset import ReplayDataset
from nlewrap.dataset._games import GameFile

stand_in("nlewrap.dataset._replay_dataset", ReplayDataset=ReplayDataset)
stand_in("nlewrap.dataset._games", GameFile=GameFile)
stand_in("nlewrap._native.fields", Crop=Crop)


@upgrades(ReplayDataset, 1)
def _keep_only_given_ranks(dataset: ReplayDataset, attributes: dict[str, Any]) -> None:
    ranks = attributes.pop("rank"), attributes.pop("world_size")
    attributes["_given_ranks"] = None if attributes.pop("_follows_torch") else ranks
    attributes["_epoch"], attributes["_parents_ranks"] = (attributes.pop("epoch"),), None
    del attributes["verify_first"]
