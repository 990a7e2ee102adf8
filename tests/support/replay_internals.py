"""The private names that the data sets' tests use, as `internals` has those of the other tests."""

from nlewrap._core import replay_folder

ReplayFolder, read_index = replay_folder.ReplayFolder, replay_folder.read_index


def history_of(replay):
    return replay._history
