import signal
from pathlib import Path

import pytest


def pytest_configure():
    # A background job starts with Ctrl-C ignored, and the tests that send it would wait for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets beside the checkout. Tests that use it are skipped where it is absent."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not here")
    return folder
