import dask.array as da
import numpy as np
import pytest
from dask import delayed
from distributed import Client, LocalCluster


def _start(n_workers):
    """Worker processes that listen on this machine only. Dask's HTTP server cannot be off, but it has no dashboard."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    return LocalCluster(n_workers=n_workers, threads_per_worker=1, memory_limit=None, **local)


@pytest.fixture(scope="session")
def start_cluster():
    return _start


@pytest.fixture(scope="session")
def client():
    # Not the default client, which would take over every other test's `compute`.
    with _start(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="session")
def cut():
    """A function from an array or sparse matrix to a Dask array with blocks of the given sizes."""

    def cut(array, sizes, known=True):
        ends = np.cumsum(sizes)
        assert ends[-1] == array.shape[0]
        blocks = [array[end - size : end] for size, end in zip(sizes, ends, strict=True)]
        shapes = [(block.shape[0] if known else np.nan, *block.shape[1:]) for block in blocks]
        parts = [da.from_delayed(delayed(b), shape, meta=array[:0]) for b, shape in zip(blocks, shapes, strict=True)]
        chunks = (tuple(shape[0] for shape in shapes), *((width,) for width in array.shape[1:]))
        name = f"cut-{parts[0].name}"
        graph = {key: task for part in parts for key, task in part.dask.items()}
        graph |= {(name, i, *[0] * (array.ndim - 1)): (p.name, *[0] * array.ndim) for i, p in enumerate(parts)}
        return da.Array(graph, name, chunks, meta=array[:0])

    return cut
