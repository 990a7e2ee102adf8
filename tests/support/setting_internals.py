"""The private names that the tests of settings use."""

import functools

import nlewrap
from nlewrap._core.settings import config, options

SHORTENED_OPTIONS = sorted(set(options._FULL_NAMES.values()))
make_as_nle = functools.partial(nlewrap.Game, _as_nle=True)
_PLAIN = config.Config("@", (), (), "", False, True, False, "pure", (), False, 0)


def full_name_of(name):
    return options._FULL_NAMES.get(name, name)


def engine_complaint(rc):
    return config.complaint_about(_PLAIN, rc)[1]
