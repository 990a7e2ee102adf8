"""`--without-nle` skips whatever calls `needs.nle()`. Without that option, a missing NLE is a failure."""

import signal

import needs
import pytest

# So that a failure in one of these shows its values. Those that compare whole frames have messages of their own.
pytest.register_assert_rewrite("collecting", "interrupts", "vector_reference")


def pytest_addoption(parser):
    parser.addoption("--without-nle", action="store_true", help="skip the tests that compare with NLE")


def pytest_configure(config):
    needs.without_nle = config.getoption("--without-nle")
    # A shell starts a background job with Ctrl-C ignored, and several tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
