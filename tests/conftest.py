"""`--without-nle` skips whatever calls `needs.nle()`. Without that option, a missing NLE is a failure."""

import signal

import chance
import needs
import pytest

# So that a failure in one of these shows its values. Those that compare whole frames have messages of their own.
pytest.register_assert_rewrite("collecting", "interrupts", "vector_reference")


def pytest_addoption(parser):
    parser.addoption("--without-nle", action="store_true", help="skip the tests that compare with NLE")
    parser.addoption("--chance", default="0", help="any other value gives other games to the tests that set no seed")


def pytest_configure(config):
    needs.without_nle = config.getoption("--without-nle")
    # A shell starts a background job with Ctrl-C ignored, and several tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    chance.take_over()


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef, request):
    """By its own name, since any of a module's tests may be the first to ask for a fixture."""
    chance.fix(f"{request.config.getoption('--chance')} {fixturedef.argname}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    if item.get_closest_marker("unseeded"):
        chance.release()
    else:
        chance.fix(f"{item.config.getoption('--chance')} {item.nodeid}")
