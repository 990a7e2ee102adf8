"""The private names that the tests of settings use."""

import inspect

import nlewrap
from nlewrap._core.making import make_core
from nlewrap._core.settings import config, options
from nlewrap._core.settings.settings import Settings

SHORTENED_OPTIONS = sorted(set(options._FULL_NAMES.values()))


def make_as_nle(*values, **named):
    """A `Game` that makes of its arguments what NLE does."""
    arguments = inspect.signature(nlewrap.Game).bind(*values, **named).arguments
    return nlewrap.Game._of(make_core(Settings(copy=False, as_nle=True, **arguments)))


_PLAIN = config.Config("@", (), (), "", False, True, False, "pure", (), False, 0)


def full_name_of(name):
    return options._FULL_NAMES.get(name, name)


def engine_complaint(rc):
    return config.complaint_about(_PLAIN, rc)[1]
