import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

needs_real_data = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the real course files are not in ../shared/data"
)


@pytest.fixture(scope="session", autouse=True)
def private_store(tmp_path_factory):
    """Tests share stored results with each other, and none with the user."""
    os.environ["WORKINGS_CACHE"] = str(tmp_path_factory.mktemp("store"))
