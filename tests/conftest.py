"""`--without-nle` skips whatever needs the oracle. Without that option, a missing NLE is a failure."""

import signal

import pytest

_SIGNS_OF_NEEDING_NLE = ("No module named 'nle'", "No package metadata was found for nle")


def pytest_addoption(parser):
    parser.addoption("--without-nle", action="store_true", help="skip the tests that compare with NLE")


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and several tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _skip_if_it_needs_nle(report, node):
    if report.failed and node.config.getoption("--without-nle"):
        errors = [line for line in report.longreprtext.splitlines() if line.startswith("E ")]
        if any(sign in line for line in errors for sign in _SIGNS_OF_NEEDING_NLE):
            report.outcome, report.longrepr = "skipped", (str(node.path), 0, "needs nle")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _skip_if_it_needs_nle((yield), collector)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _skip_if_it_needs_nle((yield), item)
