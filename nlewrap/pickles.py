"""What nlewrap's pickles call when they load. Programs have no need of this module."""

from nlewrap._util.pickling import rebuild

__all__ = ["rebuild"]
