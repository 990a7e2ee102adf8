"""The private names that the data sets' tests use, as `internals` has those of the other tests."""

from nlewrap._core.replays import replay_folder
from nlewrap._util.files import read_text as read_text

ReplayFolder, read_index = replay_folder.ReplayFolder, replay_folder.read_index


def history_of(replay):
    return replay._history


def with_other_keys(replay, keys):
    """The replay with its checks, but other keys: a file that is sound and does not play as it says."""
    history = replay._history
    return type(replay)._of(history._replace(inputs=history.inputs._replace(keypresses=keys)))
