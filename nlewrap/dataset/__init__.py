"""Offline data: all that `nle.dataset` has, and batches of any observation keys from replays."""

from nlewrap.dataset import dataset, db, populate_db
from nlewrap.dataset._converter import Converter
from nlewrap.dataset._games import index_replays
from nlewrap.dataset._replay_dataset import ReplayDataset
from nlewrap.dataset._ttyrec_file import DatasetWarning
from nlewrap.dataset.dataset import TtyrecDataset
from nlewrap.dataset.populate_db import add_altorg_directory, add_nledata_directory

__all__ = [
    "Converter",
    "DatasetWarning",
    "ReplayDataset",
    "TtyrecDataset",
    "add_altorg_directory",
    "add_nledata_directory",
    "dataset",
    "db",
    "index_replays",
    "populate_db",
]
