import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
