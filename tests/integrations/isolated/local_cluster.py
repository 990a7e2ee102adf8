"""A local Ray cluster for the checks here. They are not named test_*, so that only test_isolated.py runs them."""

import loopback
import pytest
import ray


@pytest.fixture(scope="session", autouse=True)
def cluster():
    if not loopback.is_isolated():
        pytest.fail("these checks start Ray: run them through test_isolated.py")
    ray.init(address="local", num_cpus=3, include_dashboard=False, object_store_memory=200 * 2**20)
    yield
    ray.shutdown()
