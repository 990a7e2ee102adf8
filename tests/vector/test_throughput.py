"""The throughput meter, on a fake clock."""

import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlewrap.throughput import ThroughputMeter


class Clock:
    def __init__(self):
        self.now = 1000.0
        self.reads = 0

    def __call__(self):
        self.reads += 1
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def meter(clock):
    return ThroughputMeter(window=4.0, clock=clock)


def totals(meter):
    return meter.steps, meter.turns, meter.episodes, meter.elapsed


def rates(meter):
    return (
        meter.steps_per_second,
        meter.turns_per_second,
        meter.recent_steps_per_second,
        meter.recent_turns_per_second,
    )


def run(meter, clock, batches, seconds_each, steps, turns):
    meter.start()
    for _ in range(batches):
        clock.now += seconds_each
        meter.update(steps, turns)


def test_rates_are_zero_until_time_passes(meter):
    assert totals(meter) == rates(meter) == (0, 0, 0, 0)
    meter.start()
    meter.update(5, 3, 1)
    assert totals(meter) == (5, 3, 1, 0)
    assert rates(meter) == (0, 0, 0, 0)


def test_only_the_first_start_counts(meter, clock):
    meter.start()
    clock.now += 2
    meter.start()
    meter.update(10, 4, episodes=1)
    assert totals(meter) == (10, 4, 1, 2)
    assert rates(meter) == (5, 2, 5, 2)


def test_an_untimed_first_batch_does_not_inflate_rates(meter, clock):
    meter.update(1000, 1000)
    run(meter, clock, 2, 1, 10, 4)
    assert totals(meter) == (1020, 1008, 0, 2)
    assert rates(meter) == (10, 4, 10, 4)


def test_recent_rates_forget_and_lifetime_rates_do_not(meter, clock):
    run(meter, clock, 3000, 0.005, 1, 1)
    run(meter, clock, 1000, 0.005, 5, 3)
    assert rates(meter) == pytest.approx((400, 300, 1000, 600))


def test_a_batch_longer_than_the_window(meter, clock):
    run(meter, clock, 1, 100, 200, 100)
    assert rates(meter) == pytest.approx((2, 1, 2, 1))
    run(meter, clock, 2, 1, 100, 50)
    assert rates(meter)[2:] == pytest.approx((51, 25.5))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.1, 6), st.integers(0, 1000)), min_size=1, max_size=100))
def test_recent_rate_equals_a_sum_over_the_full_history(batches):
    clock = Clock()
    meter = ThroughputMeter(4.0, clock)
    for seconds, steps in batches:
        run(meter, clock, 1, seconds, steps, 0)
    span = left = min(4.0, meter.elapsed)
    recent = 0.0
    for seconds, steps in reversed(batches):
        recent += steps * min(left, seconds) / seconds
        left = max(0.0, left - seconds)
    assert meter.recent_steps_per_second == pytest.approx(recent / span, abs=1e-6)


def test_one_clock_read_per_update_and_none_per_figure(meter, clock):
    for batch in range(1, 20):
        clock.now += 1
        meter.update(8, 4, 1)
        figures = totals(meter), rates(meter)
        assert clock.reads == batch
    clock.now += 60
    assert (totals(meter), rates(meter)) == figures


def test_memory_is_bounded(meter, clock):
    run(meter, clock, 20_000, 0.0001, 1, 1)
    run(meter, clock, 20_000, 1, 1, 1)
    assert len(pickle.dumps(meter)) < 4096


def test_narrow_integers_do_not_overflow(meter, clock):
    run(meter, clock, 3, 1, np.int16(30_000), np.uint8(200))
    assert (meter.steps, meter.turns) == (90_000, 600)


def test_reset(meter, clock):
    meter.update(7, 7, 7)
    run(meter, clock, 10, 1, 100, 100)
    meter.reset()
    assert totals(meter) == rates(meter) == (0, 0, 0, 0)
    clock.now += 50
    run(meter, clock, 5, 1, 2, 1)
    assert rates(meter) == (2, 1, 2, 1)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda meter: pickle.loads(pickle.dumps(meter))])
def test_copies_with_the_default_clock_are_independent(clone):
    meter = ThroughputMeter()
    meter.start()
    meter.update(3, 2, 1)
    twin = clone(meter)
    assert (totals(twin), rates(twin)) == (totals(meter), rates(meter))
    twin.update(1, 1)
    assert (meter.steps, twin.steps) == (3, 4)


def test_a_loaded_meter_carries_on_under_a_clock_with_another_zero(meter, clock):
    run(meter, clock, 5, 1, 10, 5)
    clock.now = 0.0
    meter, clock = pickle.loads(pickle.dumps((meter, clock)))
    run(meter, clock, 1, 1, 10, 5)
    assert totals(meter) == (60, 30, 0, 6)
    assert rates(meter) == (10, 5, 10, 5)


@pytest.mark.parametrize("window", [0, -1, math.inf, math.nan])
def test_bad_window(window):
    with pytest.raises(ValueError, match="window"):
        ThroughputMeter(window)
