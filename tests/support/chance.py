"""Takes chance out of the tests: whatever a test leaves unseeded is seeded from the test's name."""

import random
import secrets
import sys

import internals
import numpy as np

_source = random.Random()


def _draw(bits):
    return _source.getrandbits(bits)


def take_over():
    """NumPy's generators, and so Gymnasium's, get their entropy from `randbits`."""
    secrets.randbits = np.random.bit_generator.randbits = _draw
    internals.draw_streams_with(lambda: None if isinstance(_source, random.SystemRandom) else _draw(64))


def fix(name):
    global _source
    _source = random.Random(name)
    random.seed(_draw(64))
    np.random.seed(_draw(32))
    seed = _draw(63)  # drawn in any case, so that later draws don't depend on what other tests have imported
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def release():
    global _source
    _source = random.SystemRandom()
