"""The private names that the data sets' tests use, as `internals` has those of the other tests."""

from nlewrap._core.replays import replay_folder
from nlewrap._core.ttyrecs.bzip2 import StreamEnd as StreamEnd
from nlewrap._util.files import read_text as read_text
from nlewrap.dataset._verified import Verifier

ReplayFolder = replay_folder.ReplayFolder


def read_index(folder):
    return replay_folder.read_index(folder, {path.name for path in folder.iterdir()})


def games_verified(monkeypatch):
    """A list that gets the name of each file that is played only to verify it."""
    names, play = [], Verifier._play
    monkeypatch.setattr(
        Verifier, "_play", lambda self, file, *rest: (names.append(file.path.name), play(self, file, *rest))
    )
    return names


def history_of(replay):
    return replay._history


def with_other_keys(replay, keys):
    """The replay with its checks, but other keys: a file that is sound and does not play as it says."""
    history = replay._history
    return type(replay)._of(history._replace(inputs=history.inputs._replace(keypresses=keys, codes=b"")))


def pass_every_game(monkeypatch):
    monkeypatch.setattr(Verifier, "_play", lambda *arguments: None)
