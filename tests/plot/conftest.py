import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def _figures_are_closed_and_settings_left_alone():
    pyplot.switch_backend("agg")
    before = dict(matplotlib.rcParams)
    yield
    pyplot.close("all")
    assert dict(matplotlib.rcParams) == before
