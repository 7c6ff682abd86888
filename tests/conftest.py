import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No test opens a window, though macOS and Windows would offer one.
os.environ["MPLBACKEND"] = "Agg"

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=40, derandomize=True, **_common)
settings.register_profile("campaign", max_examples=1000, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data_dir():
    """The folder of third-party data sets, which is not part of the repository."""
    if "FASTCVI_DATA" not in os.environ:
        pytest.skip("FASTCVI_DATA does not name the folder of third-party data sets")
    return Path(os.environ["FASTCVI_DATA"])


@pytest.fixture(scope="session")
def cluster_client():
    """Two worker processes on loopback."""
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, **options)
    with Client(cluster, set_as_default=False) as client:
        yield client
    # If a test left a worker half started, this could wait for ever.
    with suppress(TimeoutError):
        cluster.close(timeout=15)


@pytest.fixture
def in_this_thread():
    """Dask computes without threads or processes."""
    import dask

    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def client(cluster_client):
    """Dask computes on the cluster during this test, and only then."""
    import dask

    # By name: a client in the configuration would be sent to restarted workers, and stop them.
    with cluster_client.as_current(), dask.config.set(scheduler="distributed"):
        yield cluster_client
