"""Offline data: all that `nle.dataset` has, and batches of any observation keys from replays."""

from nlewrap.dataset import dataset, db, populate_db
from nlewrap.dataset._converter import Converter
from nlewrap.dataset._ttyrec_file import DatasetWarning
from nlewrap.dataset.dataset import TtyrecDataset
from nlewrap.dataset.populate_db import add_altorg_directory, add_nledata_directory

__all__ = [
    "Converter",
    "DatasetWarning",
    "TtyrecDataset",
    "add_altorg_directory",
    "add_nledata_directory",
    "dataset",
    "db",
    "populate_db",
]
