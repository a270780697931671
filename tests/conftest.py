import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    if "SUMMJAX_DATA" not in os.environ:
        pytest.skip("SUMMJAX_DATA is not set")
    return Path(os.environ["SUMMJAX_DATA"])
